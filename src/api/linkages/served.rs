//! The version of a linkage that a request reads, and what the audit log is told of it.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::PgConnection;

use crate::analysis::linkage::LinkageReport;
use crate::api::{ApiResult, Code, Page, PageQuery};
use crate::store::audit::Entry;
use crate::store::datasets::DatasetVersion;
use crate::store::linkages::Linkage;
use crate::store::linkages::runs::{self, Run};

pub(super) struct Served {
    pub run: Run,
    pub report: LinkageReport,
    /// The source and the target as the run read them.
    pub datasets: [DatasetVersion; 2],
}

impl Served {
    /// Read the results in the same snapshot, or under the linkage's lock: a later version takes
    /// this one's rows away.
    pub async fn read(connection: &mut PgConnection, linkage: &Linkage) -> ApiResult<Self> {
        let [finished, _] = runs::of(connection, linkage.id).await?;
        let served = finished.and_then(|mut run| {
            let [source, target] = run.dataset_versions()?;
            let datasets = [
                (linkage.source_id, linkage.source_name.clone(), source),
                (linkage.target_id, linkage.target_name.clone(), target),
            ];
            let datasets = datasets.map(|(id, name, version)| DatasetVersion { id, name, version });
            Some(Self { report: run.report.take()?, run, datasets })
        });
        let detail = || format!("the linkage {} has no results yet; see its job", linkage.name);
        served.ok_or_else(|| Code::NotReady.because(detail()))
    }

    /// An entry under the linkage's purpose.
    pub fn entry(&self) -> Entry {
        let entry = Entry::default().purpose(&self.run.purpose).model(&self.run.model);
        self.datasets.iter().fold(entry, Entry::dataset).detail("linkage_version", self.run.version)
    }

    /// The key of the last item of the page before, which must be of this version.
    pub fn after<K: DeserializeOwned>(&self, query: &PageQuery) -> ApiResult<Option<K>> {
        match query.after::<(i64, K)>()? {
            Some((run_id, _)) if run_id != self.run.id => {
                Err(Code::Conflict
                    .because("cursor is of an earlier version; start again without it"))
            }
            cursor => Ok(cursor.map(|(_, key)| key)),
        }
    }

    pub fn page<T, K: Serialize>(
        &self,
        query: &PageQuery,
        rows: Vec<T>,
        key: impl Fn(&T) -> K,
    ) -> Page<T> {
        query.page(rows, |row| (self.run.id, key(row)))
    }
}
