//! A dataset's density, as the backdrop of a map.

use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{ApiResult, AppState, Json, Name, Path, Permit, Routes, scope};
use crate::analysis::search::{DensityMap, density_map};
use crate::catalog::{self, Snapshot};
use crate::store::datasets::DatasetVersion;

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(get_density))
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct DatasetDensity {
    pub dataset: DatasetVersion,
    #[serde(flatten)]
    pub map: DensityMap,
}

/// Get a dataset's density
///
/// How many trajectories visit each cell of a grid. It names nobody and leaves out quiet cells, so
/// it needs no purpose.
#[utoipa::path(get, path = "/v1/datasets/{name}/density", tag = "datasets",
    security(("key" = ["read_trajectories"])),
    params(("name" = Name, Path, description = "The dataset.")),
    responses((status = OK, description = "The busy cells.", body = DatasetDensity)))]
async fn get_density(
    State(state): State<AppState>,
    permit: Permit<scope::ReadTrajectories>,
    Path(name): Path<Name>,
) -> ApiResult<Json<DatasetDensity>> {
    let dataset = permit.dataset(&name).await?.current();
    let Snapshot { dataset, population, .. } = state.catalog.population(&dataset).await?;
    let map = catalog::interactive(move |_| density_map(&population)).await?;
    Ok(Json(DatasetDensity { dataset, map }))
}
