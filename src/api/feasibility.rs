//! Whether two usage rates can be linked.

use utoipa_axum::routes;

use super::{ApiResult, Json, Permit, Routes, scope};
use crate::analysis::feasibility::{Feasibility, Usage};
use crate::catalog;

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(assess_feasibility))
}

/// Assess feasibility
///
/// How many mutual segments one owner's two trajectories would have, and how short they would be,
/// if each service is used at random at a given rate. It reads no data.
#[utoipa::path(post, path = "/v1/feasibility", tag = "evaluations", security(("key" = [])),
    request_body = Usage,
    responses((status = OK, description = "Section VI of Wu et al.", body = Feasibility)))]
async fn assess_feasibility(
    _: Permit<scope::Any>,
    Json(usage): Json<Usage>,
) -> ApiResult<Json<Feasibility>> {
    Ok(Json(catalog::interactive(move |_| usage.feasibility()).await??))
}
