//! Datasets.

use std::hash::BuildHasher;

use axum::extract::State;
use axum::http::StatusCode;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, MutexGuard};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::http::within;
use super::{ApiResult, AppState, Json, Name, Page, PageQuery, Path, Permit, Query, Routes, scope};
use crate::jobs::retention;
use crate::store::audit::Entry;
use crate::store::datasets::{self, Extent};
use crate::store::erasure::Erasure;
use crate::store::keys::Scope;
use crate::trajectory::Time;

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(list_datasets)).routes(routes!(
        put_dataset,
        get_dataset,
        delete_dataset
    ))
}

/// Take it before a transaction that locks the dataset. Those who wait behind a long import then
/// wait here, and not each on a connection that other requests need.
pub(super) async fn turn_to_change(dataset: &str) -> MutexGuard<'static, ()> {
    static TURNS: [Mutex<()>; 8] = [const { Mutex::const_new(()) }; 8];
    let hash = foldhash::quality::FixedState::default().hash_one(dataset);
    TURNS[hash as usize % TURNS.len()].lock().await
}

/// A field that is left out keeps its value.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DatasetRequest {
    #[schema(example = "Fare card taps, October", max_length = 2000)]
    pub description: Option<String>,
    /// Records older than this are removed, by their own time. 0 keeps them for ever. Changing it
    /// needs the scope `erase`.
    #[schema(example = 0, minimum = 0, maximum = 36500)]
    pub retention_days: Option<i32>,
}

/// The trajectories from one service.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Dataset {
    #[schema(example = "cards")]
    pub name: String,
    #[schema(example = "Fare card taps, October")]
    pub description: String,
    /// Goes up with every import and erasure.
    #[schema(example = 2)]
    pub version: i64,
    /// The number of ids.
    #[schema(example = 9925)]
    pub trajectories: i64,
    /// The number of records, counting duplicates once.
    #[schema(example = 605_425)]
    pub records: i64,
    /// The time of the first record. Null while there is none.
    pub start: Option<Time>,
    /// The time of the last record.
    pub end: Option<Time>,
    pub extent: Option<Extent>,
    /// Null if records are kept for ever.
    pub retention_days: Option<i32>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

impl From<datasets::Dataset> for Dataset {
    fn from(row: datasets::Dataset) -> Self {
        let time = |unix_ms: Option<i64>| Time::from_unix_ms(unix_ms?).ok();
        Self {
            extent: row.extent(),
            name: row.name,
            description: row.description,
            version: row.version,
            trajectories: row.trajectory_count,
            records: row.record_count,
            start: time(row.start_ms),
            end: time(row.end_ms),
            retention_days: row.retention_days,
            created_at: row.created_at,
            updated_at: row.updated_at,
        }
    }
}

/// List datasets
///
/// The datasets that the caller may touch, by name.
#[utoipa::path(get, path = "/v1/datasets", tag = "datasets", security(("key" = [])),
    params(PageQuery),
    responses((status = OK, description = "A page of datasets.", body = Page<Dataset>)))]
async fn list_datasets(
    State(state): State<AppState>,
    permit: Permit<scope::Any>,
    Query(query): Query<PageQuery>,
) -> ApiResult<Json<Page<Dataset>>> {
    let (permitted, limit) = (permit.permitted_datasets(), query.rows_to_read()?);
    let rows = datasets::list(&state.pool, permitted, query.after()?, limit).await?;
    Ok(Json(query.page(rows, |row| row.name.clone())))
}

/// Create or describe a dataset
///
/// The records of an existing dataset stay.
#[utoipa::path(put, path = "/v1/datasets/{name}", tag = "datasets", security(("key" = ["import"])),
    params(("name" = Name, Path, description = "The dataset.")),
    request_body = DatasetRequest,
    responses(
        (status = CREATED, description = "The dataset is new.", body = Dataset),
        (status = OK, description = "The dataset existed.", body = Dataset)))]
async fn put_dataset(
    State(state): State<AppState>,
    permit: Permit<scope::Import>,
    Path(name): Path<Name>,
    Json(request): Json<DatasetRequest>,
) -> ApiResult<(StatusCode, Json<Dataset>)> {
    permit.require_dataset(&name)?;
    let description = request.description.as_deref();
    within(
        "the length of description",
        description.map_or(0, |text| text.chars().count()),
        0..=2000,
    )?;
    let _turn = turn_to_change(&name).await;
    let old = datasets::find(&state.pool, &name).await?;
    if let Some(days) = request.retention_days
        && within("retention_days", days, 0..=36_500)?
            != old.as_ref().and_then(|old| old.retention_days).unwrap_or(0)
    {
        permit.require(Scope::Erase)?;
    }
    let mut transaction = state.pool.begin().await?;
    let dataset =
        datasets::put(&mut *transaction, &name, description, request.retention_days).await?;
    if request.retention_days.is_some_and(|days| days > 0) {
        retention::enqueue(&state.pool, &mut transaction, &dataset).await?;
    }
    let entry = Entry::default().dataset(&dataset.current());
    permit
        .audit_in(&mut transaction, entry.detail("retention_days", dataset.retention_days))
        .await?;
    transaction.commit().await?;
    Ok((if old.is_some() { StatusCode::OK } else { StatusCode::CREATED }, Json(dataset.into())))
}

/// Get a dataset
///
/// Its counts, time span, extent and version.
#[utoipa::path(get, path = "/v1/datasets/{name}", tag = "datasets", security(("key" = [])),
    params(("name" = Name, Path, description = "The dataset.")),
    responses((status = OK, description = "The dataset.", body = Dataset)))]
async fn get_dataset(
    permit: Permit<scope::Any>,
    Path(name): Path<Name>,
) -> ApiResult<Json<Dataset>> {
    Ok(Json(permit.dataset(&name).await?.into()))
}

/// Delete a dataset
///
/// Also deletes the models, linkages, reports and fused datasets made from it, and the audit log no
/// longer resolves to its ids. It cannot be undone.
#[utoipa::path(delete, path = "/v1/datasets/{name}", tag = "datasets", security(("key" = ["erase"])),
    params(("name" = Name, Path, description = "The dataset.")),
    responses((status = NO_CONTENT, description = "The dataset is deleted.")))]
async fn delete_dataset(
    State(state): State<AppState>,
    permit: Permit<scope::Erase>,
    Path(name): Path<Name>,
) -> ApiResult<StatusCode> {
    let dataset = permit.dataset(&name).await?.current();
    let _turn = turn_to_change(&name).await;
    let mut transaction = state.pool.begin().await?;
    let mut erasure = Erasure::new(&mut transaction);
    erasure.delete_dataset(dataset.id).await?;
    let entry = erasure.finish(Entry::default().dataset(&dataset)).await?;
    permit.audit_in(&mut transaction, entry).await?;
    transaction.commit().await?;
    Ok(StatusCode::NO_CONTENT)
}
