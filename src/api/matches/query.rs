//! The trajectory that a match or an explanation starts from.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::api::records::{Record, submitted_trajectory};
use crate::api::{ApiResult, Code};
use crate::catalog::LoadedModel;
use crate::index::{Index, Track};
use crate::store::audit::Entry;
use crate::store::models::TrainedModel;

/// A trajectory of the model's source by `id`, or else submitted `records`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(example = json!({"id": "2565"}))]
pub struct MatchQuery {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// In any order, on the source's clock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub records: Option<Vec<Record>>,
}

/// A query that has been checked.
pub enum Subject {
    Stored(String),
    Submitted(Box<Index>),
}

impl MatchQuery {
    /// `field` is where the query stands in the request.
    pub(super) fn check(&self, field: &str, model: &TrainedModel) -> ApiResult<Subject> {
        let invalid = |cause: &str| Err(Code::InvalidRequest.because(format!("{field}{cause}")));
        match (&self.id, &self.records) {
            (Some(_), None) if model.source.is_none() => {
                invalid(" has an id, but the model has no source; submit records")
            }
            (Some(id), None) => Ok(Subject::Stored(id.clone())),
            (None, Some(records)) if records.is_empty() => invalid(".records is empty"),
            (None, Some(records)) => {
                let trajectory = submitted_trajectory(&format!("{field}.records"), records)?;
                Ok(Subject::Submitted(Box::new([trajectory].into_iter().collect())))
            }
            _ => invalid(" must have either id or records"),
        }
    }
}

impl Subject {
    /// `None` if the source has no such id.
    pub fn track<'a>(&'a self, model: &'a LoadedModel) -> Option<Track<'a>> {
        match self {
            Self::Stored(id) => model.source.as_ref()?.population.find(id),
            Self::Submitted(index) => Some(index.track(0)),
        }
    }
}

/// An audit entry with the versions used, the ids asked about, and the count and hash of the
/// records submitted.
pub fn entry(purpose: String, model: &LoadedModel, queries: &[MatchQuery]) -> Entry {
    let mut entry = Entry::default().purpose(purpose).model(&model.version);
    if let Some(source) = &model.source {
        entry = entry.asked(&source.dataset, queries.iter().filter_map(|query| query.id.as_ref()));
    }
    let submitted: Vec<_> = queries.iter().filter_map(|query| query.records.as_ref()).collect();
    if !submitted.is_empty() {
        let count: usize = submitted.iter().map(|records| records.len()).sum();
        entry = entry.detail("submitted_records", count).digest("submitted_sha256", submitted);
    }
    entry.dataset(&model.target.dataset)
}
