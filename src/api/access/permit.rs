//! A handler's proof that its caller has a scope, and its way to datasets, models and the audit log.

use std::marker::PhantomData;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use sqlx::{PgConnection, PgPool};

use super::gate::Call;
use super::grant::check_purpose;
use super::scope::Requirement;
use crate::api::{ApiError, ApiResult, AppState, Code};
use crate::store::audit::{Actor, Entry};
use crate::store::datasets::{self, Dataset};
use crate::store::keys::{Grant, Scope};
use crate::store::models::{self, TrainedModel};
use crate::store::usage::{self, Period};

pub struct Permit<S> {
    call: Arc<Call>,
    pool: PgPool,
    scope: PhantomData<S>,
}

impl<S: Requirement> FromRequestParts<AppState> for Permit<S> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &AppState) -> ApiResult<Self> {
        let call = parts.extensions.get::<Arc<Call>>().cloned();
        let call =
            call.ok_or_else(|| ApiError::internal(anyhow::anyhow!("no gate on the route")))?;
        let permit = Self { call, pool: state.pool.clone(), scope: PhantomData };
        S::SCOPE.map_or(Ok(()), |scope| permit.require(scope))?;
        Ok(permit)
    }
}

impl<S: Requirement> Permit<S> {
    pub fn actor(&self) -> &Actor {
        &self.call.actor
    }

    pub fn grant(&self) -> &Grant {
        &self.call.grant
    }

    /// For a handler that needs a second scope.
    pub fn require(&self, scope: Scope) -> ApiResult<()> {
        if self.grant().scopes.contains(&scope) {
            return Ok(());
        }
        Err(Code::Forbidden.because(format!("this needs the scope {}", serde_json::json!(scope))))
    }

    /// The names of the datasets that the caller may touch, or `None` for all. Lists filter by it.
    pub fn permitted_datasets(&self) -> Option<&[String]> {
        self.grant().datasets.as_deref()
    }

    pub fn allows(&self, dataset: &str) -> bool {
        self.permitted_datasets().is_none_or(|names| names.iter().any(|name| name == dataset))
    }

    /// The answer is the same whether or not the dataset exists.
    pub fn require_dataset(&self, name: &str) -> ApiResult<()> {
        let forbidden = || Code::Forbidden.because(format!("the dataset {name} is not permitted"));
        self.allows(name).then_some(()).ok_or_else(forbidden)
    }

    /// For something made from datasets. Unless all are permitted, it seems not to exist.
    pub fn require_visible(
        &self,
        kind: &str,
        name: &str,
        datasets: impl IntoIterator<Item: AsRef<str>>,
    ) -> ApiResult<()> {
        let is_visible = datasets.into_iter().all(|dataset| self.allows(dataset.as_ref()));
        is_visible.then_some(()).ok_or_else(|| ApiError::not_found(kind, name).as_refusal())
    }

    pub async fn dataset(&self, name: &str) -> ApiResult<Dataset> {
        self.require_dataset(name)?;
        datasets::find(&self.pool, name).await?.ok_or_else(|| ApiError::not_found("dataset", name))
    }

    /// The version that serves under this name.
    pub async fn model(&self, name: &str) -> ApiResult<TrainedModel> {
        let model = match self.call.model.clone().filter(|model| model.version.name == name) {
            Some(model) => Some(model),
            None => models::serving(&self.pool, name).await?,
        };
        let model = model.ok_or_else(|| ApiError::not_found("trained model", name))?;
        self.require_visible("trained model", name, model.datasets().map(|dataset| &dataset.name))?;
        Ok(model)
    }

    /// The stated purpose, or else the caller's standing one.
    pub fn purpose(&self, stated: Option<&str>) -> ApiResult<String> {
        let stated = stated.map(str::trim).filter(|purpose| !purpose.is_empty());
        let purpose = stated.or(self.grant().purpose.as_deref()).ok_or_else(|| {
            Code::PurposeRequired.because("purpose is missing; say why, such as a case number")
        })?;
        check_purpose(purpose)?;
        self.call.purpose.get_or_init(|| purpose.to_owned());
        Ok(purpose.to_owned())
    }

    /// Counts the entry's trajectories against the quota and commits it. Call it before answering.
    pub async fn audit(&self, entry: Entry) -> ApiResult<()> {
        if self.grant().daily_id_quota.is_none() {
            return Ok(self.call.audit(&self.pool, entry).await?);
        }
        let mut transaction = self.pool.begin().await?;
        self.audit_in(&mut transaction, entry).await?;
        Ok(transaction.commit().await?)
    }

    /// As [`Permit::audit`], in the transaction of a change. Call it last before the commit.
    pub async fn audit_in(&self, connection: &mut PgConnection, entry: Entry) -> ApiResult<()> {
        if let Some(quota) = self.grant().daily_id_quota
            && let count @ 1.. = entry.id_count() as i64
            && !usage::try_count_ids(connection, &self.actor().id, count, quota).await?
        {
            let detail = format!("this request would pass the quota of {quota} ids a day");
            return Err(Code::QuotaExceeded
                .because(detail)
                .retry_after_s(Period::Day.seconds_left()));
        }
        Ok(self.call.audit(connection, entry).await?)
    }
}
