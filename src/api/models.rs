//! Training, describing and deleting models.

use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::jobs::Accepted;
use super::{
    ApiError, ApiResult, AppState, Code, Json, Name, Page, PageQuery, Path, Permit, Query, Routes,
    scope,
};
use crate::jobs::training::Training;
use crate::methods::ModelSettings;
use crate::store::audit::Entry;
use crate::store::keys::Scope;
use crate::store::models::{self, Description, ModelVersion};
use crate::store::{datasets, jobs, linkages};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(list_models)).routes(routes!(train_model, get_model, delete_model))
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(example = json!({"source": "cards", "target": "phones"}))]
pub struct TrainRequest {
    /// The dataset of the queries. Without it, the model serves submitted trajectories only.
    pub source: Option<Name>,
    /// The dataset of the candidates.
    pub target: Name,
    /// Trajectories known to have one owner. Training needs none. Pairs with an unknown id are
    /// left out, and the report counts the rest.
    #[serde(default)]
    pub known_pairs: Vec<KnownPair>,
    /// A linkage of the same two datasets, whose confirmed pairs are added to `known_pairs`. It
    /// needs the scope `link` too.
    pub known_pairs_from: Option<Name>,
    #[serde(flatten, deserialize_with = "super::http::naming_fields")]
    pub settings: ModelSettings,
}

/// Two trajectories with one owner.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct KnownPair {
    #[schema(example = "2565")]
    pub source_id: String,
    #[schema(example = "p-0417")]
    pub target_id: String,
}

/// List models
///
/// The models on the caller's datasets, by name.
#[utoipa::path(get, path = "/v1/models", tag = "models", security(("key" = [])),
    params(PageQuery),
    responses((status = OK, description = "A page of models.", body = Page<Description>)))]
async fn list_models(
    State(state): State<AppState>,
    permit: Permit<scope::Any>,
    Query(query): Query<PageQuery>,
) -> ApiResult<Json<Page<Description>>> {
    let (permitted, limit) = (permit.permitted_datasets(), query.rows_to_read()?);
    let mut rows = models::list(&state.pool, permitted, query.after()?, limit).await?;
    rows.iter_mut().for_each(|model| model.report = None);
    Ok(Json(query.page(rows, |model| model.name.clone())))
}

/// Train a model
///
/// Makes the next version in the background. The version before serves until this one is ready.
#[utoipa::path(put, path = "/v1/models/{name}", tag = "models", security(("key" = ["train"])),
    params(("name" = Name, Path, description = "The model.")),
    request_body = TrainRequest,
    responses((status = ACCEPTED, description = "Training is queued.", body = Accepted)))]
async fn train_model(
    State(state): State<AppState>,
    permit: Permit<scope::Train>,
    Path(name): Path<Name>,
    Json(request): Json<TrainRequest>,
) -> ApiResult<Accepted> {
    let TrainRequest { source, target, known_pairs, known_pairs_from, settings } = request;
    settings.validate()?;
    let source = match source {
        Some(name) => Some(permit.dataset(&name).await?.current()),
        None => None,
    };
    let target = permit.dataset(&target).await?.current();
    let source_id = source.as_ref().map(|source| source.id);
    if source_id == Some(target.id) {
        let detail = "source is the same as target; leave it out, or import the two services apart";
        return Err(Code::InvalidRequest.because(detail));
    }
    let dataset_ids: Vec<i64> = source_id.into_iter().chain([target.id]).collect();
    let mut pairs =
        Vec::from_iter(known_pairs.into_iter().map(|pair| (pair.source_id, pair.target_id)));
    if let Some(linkage) = known_pairs_from {
        pairs.extend(confirmed_pairs(&state, &permit, &linkage, &dataset_ids).await?);
    }

    let mut transaction = state.pool.begin().await?;
    datasets::hold_off_erasure(&mut transaction, &dataset_ids).await?;
    claim_name(&mut transaction, &permit, &name).await?;
    let (model_id, version) =
        models::create(&mut *transaction, &name, source_id, target.id, &settings).await?;
    let (source_ids, target_ids): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    let kept =
        models::add_known_pairs(&mut *transaction, model_id, &source_ids, &target_ids).await?;
    if kept == 0 && !source_ids.is_empty() {
        // This tells the caller that ids are absent, so it is audited.
        let detail =
            "no pair of known_pairs names a trajectory of the source and one of the target";
        return Err(Code::InvalidRequest.because(detail).as_refusal());
    }

    let entry = Entry::default().model(&ModelVersion { name: name.to_string(), version });
    let entry = source.iter().fold(entry, |entry, source| entry.asked(source, &source_ids));
    let entry = entry.asked(&target, &target_ids).detail("settings", &settings);
    let task = Training { model_id, source_id, target_id: target.id, settings };
    let job = crate::jobs::enqueue(&state.pool, &mut transaction, task, &path(&name), &dataset_ids)
        .await?;
    models::set_job(&mut *transaction, model_id, job.id).await?;
    permit.audit_in(&mut transaction, entry).await?;
    transaction.commit().await?;
    Ok(Accepted { job })
}

/// Get a model
///
/// Its datasets, its settings, what it learned, and its latest training job.
#[utoipa::path(get, path = "/v1/models/{name}", tag = "models", security(("key" = [])),
    params(("name" = Name, Path, description = "The model.")),
    responses((status = OK, description = "The model.", body = Description)))]
async fn get_model(
    State(state): State<AppState>,
    permit: Permit<scope::Any>,
    Path(name): Path<Name>,
) -> ApiResult<Json<Description>> {
    let model = models::describe(&state.pool, &name).await?;
    let model = model.ok_or_else(|| ApiError::not_found("model", &name))?;
    permit.require_visible("model", &name, &model.datasets)?;
    Ok(Json(model))
}

/// Delete a model
///
/// Deletes every version, and cancels its training.
#[utoipa::path(delete, path = "/v1/models/{name}", tag = "models", security(("key" = ["train"])),
    params(("name" = Name, Path, description = "The model.")),
    responses((status = NO_CONTENT, description = "The model is deleted.")))]
async fn delete_model(
    State(state): State<AppState>,
    permit: Permit<scope::Train>,
    Path(name): Path<Name>,
) -> ApiResult<StatusCode> {
    let mut transaction = state.pool.begin().await?;
    models::lock_name(&mut transaction, &name).await?;
    let model = models::describe(&mut *transaction, &name).await?;
    let model = model.ok_or_else(|| ApiError::not_found("model", &name))?;
    permit.require_visible("model", &name, &model.datasets)?;
    jobs::cancel_for(&mut *transaction, &path(&name)).await?;
    models::delete(&mut *transaction, &name).await?;
    permit.audit_in(&mut transaction, Entry::default()).await?;
    transaction.commit().await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn confirmed_pairs(
    state: &AppState,
    permit: &Permit<scope::Train>,
    linkage: &str,
    dataset_ids: &[i64],
) -> ApiResult<Vec<(String, String)>> {
    permit.require(Scope::Link)?;
    let pairs = match *dataset_ids {
        [source, target] => linkages::confirmed_pairs(&state.pool, linkage, source, target).await?,
        _ => None,
    };
    pairs.ok_or_else(|| ApiError::not_found("linkage of these datasets", linkage))
}

/// Keeps a caller from replacing a model on datasets that are not theirs.
async fn claim_name(
    connection: &mut PgConnection,
    permit: &Permit<scope::Train>,
    name: &str,
) -> ApiResult<()> {
    models::lock_name(connection, name).await?;
    match models::describe(connection, name).await? {
        Some(model) if !model.datasets.iter().all(|dataset| permit.allows(dataset)) => {
            Err(Code::Conflict.because(format!("the name {name} is taken")).as_refusal())
        }
        _ => Ok(()),
    }
}

fn path(name: &str) -> String {
    format!("/v1/models/{name}")
}
