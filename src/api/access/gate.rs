//! The middleware that every route under `/v1` is behind, so that none can forget it.

use std::num::NonZeroU32;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::extract::{MatchedPath, Request, State};
use axum::http::header;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use sqlx::PgExecutor;
use uuid::Uuid;

use super::route::RouteTable;
use super::{Oidc, replay};
use crate::api::http::layers::RequestId;
use crate::api::http::{Refusal, check_announced_length};
use crate::api::{ApiResult, AppState, Code, Name};
use crate::store::audit::{self, Actor, Entry};
use crate::store::keys::{self, Grant};
use crate::store::models::TrainedModel;
use crate::store::usage::{self, Period};

/// Long enough to load a large dataset. Uploads time out only when idle.
const TIME_LIMIT: Duration = Duration::from_secs(600);
/// Refusals that anyone can cause at will are logged at this rate a minute, so that they cannot
/// fill the disk. The request metrics count them all.
const FLOOD_ENTRIES_PER_MINUTE: NonZeroU32 = NonZeroU32::new(120).unwrap();

pub struct Gate {
    state: AppState,
    oidc: Option<Oidc>,
    routes: RouteTable,
    flood_entries: DefaultKeyedRateLimiter<String>,
}

/// One request, and who made it.
pub struct Call {
    pub actor: Actor,
    pub grant: Grant,
    /// The serving version of the model in the path.
    pub model: Option<TrainedModel>,
    /// Kept once the handler has read it, for the entry of a later refusal.
    pub purpose: OnceLock<String>,
    action: Arc<str>,
    path: String,
    request_id: Option<Uuid>,
}

impl Call {
    pub async fn audit(&self, db: impl PgExecutor<'_>, entry: Entry) -> sqlx::Result<()> {
        let entry = entry.detail("path", &self.path).detail("request_id", self.request_id);
        audit::append(db, &self.actor, &self.action, &entry).await
    }
}

impl Gate {
    pub fn new(state: AppState, oidc: Option<Oidc>, spec: &Value) -> Arc<Self> {
        let flood_entries = RateLimiter::keyed(Quota::per_minute(FLOOD_ENTRIES_PER_MINUTE));
        Arc::new(Self { state, oidc, routes: RouteTable::new(spec), flood_entries })
    }

    async fn identify(&self, call: &mut Call, secret: Option<SecretString>) -> ApiResult<()> {
        let secret = secret.ok_or_else(|| {
            Code::Unauthenticated.because("send a key as `Authorization: Bearer KEY`")
        })?;
        if let Some(oidc) = &self.oidc
            // Every JSON Web Token starts with the Base64 of `{"`.
            && secret.expose_secret().starts_with("eyJ")
        {
            let (actor, grant) = oidc.identify(secret.expose_secret()).await?;
            call.actor = actor;
            call.grant = grant
                .ok_or_else(|| Code::Forbidden.because("none of your groups has a role here"))?;
            return Ok(());
        }
        let model_name =
            call.path.strip_prefix("/v1/models/").and_then(|rest| rest.split('/').next());
        let model_name = model_name.and_then(|name| Name::try_from(name.to_owned()).ok());
        let found = keys::authenticate(&self.state.pool, &secret, model_name.as_deref()).await?;
        let (key, model) = found.ok_or_else(|| {
            Code::Unauthenticated.because("the key is unknown, expired or revoked")
        })?;
        call.actor = Actor { id: format!("key:{}", key.id), name: key.name };
        (call.grant, call.model) = (key.grant, model);
        Ok(())
    }

    async fn limit_rate(&self, call: &Call) -> ApiResult<()> {
        let Some(limit) = call.grant.requests_per_minute else { return Ok(()) };
        if usage::try_count_request(&self.state.pool, &call.actor.id, limit.into()).await? {
            return Ok(());
        }
        let error = Code::RateLimited.because(format!("the limit is {limit} requests a minute"));
        Err(error.retry_after_s(Period::Minute.seconds_left()))
    }

    async fn audit_refusal(&self, call: &Call, code: Code, can_flood: bool) {
        if can_flood && self.flood_entries.check_key(&call.actor.id).is_err() {
            return;
        }
        let entry = Entry::default().refused(serde_json::json!(code).as_str().unwrap_or_default());
        let entry = call.purpose.get().into_iter().fold(entry, Entry::purpose);
        if let Err(error) = call.audit(&self.state.pool, entry).await {
            tracing::error!(%error, "a refusal could not be audited");
        }
    }
}

/// Identifies the caller, enforces limits, runs the handler, and audits a refusal.
pub async fn admit(State(gate): State<Arc<Gate>>, mut request: Request, next: Next) -> Response {
    let pattern = request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str);
    if !pattern.starts_with("/v1/") {
        return next.run(request).await;
    }
    let Some(route) = gate.routes.find(request.method(), pattern) else {
        return Code::MethodNotAllowed.because("see /docs for the route's methods").into_response();
    };
    let mut call = Call {
        actor: Actor::nameless("anonymous"),
        grant: Grant::default(),
        model: None,
        purpose: OnceLock::new(),
        action: Arc::clone(&route.action),
        path: request.uri().path().chars().take(300).collect(),
        request_id: request.extensions().get::<RequestId>().map(|id| id.0),
    };
    let identified = gate.identify(&mut call, bearer(&request)).await;
    // Without a grant there is no rate limit to hold the caller back.
    let has_no_grant = identified.is_err();
    let call = Arc::new(call);
    let answer = async {
        identified?;
        gate.limit_rate(&call).await?;
        route.check_parameters(request.uri())?;
        check_announced_length(request.headers(), route.takes_upload)?;
        request.extensions_mut().insert(Arc::clone(&call));
        let handle = async {
            if route.can_replay {
                return replay::run_once(&gate.state.pool, &call.actor, request, next).await;
            }
            Ok(next.run(request).await)
        };
        let time_limit = if route.takes_upload { Duration::MAX } else { TIME_LIMIT };
        let answer = tokio::time::timeout(time_limit, handle).await;
        answer.map_err(|_| Code::Overloaded.because("the request ran out of time"))?
    };
    let response = answer.await.into_response();
    if let Some(&Refusal(code)) = response.extensions().get() {
        gate.audit_refusal(&call, code, has_no_grant || code == Code::RateLimited).await;
    }
    response
}

fn bearer(request: &Request) -> Option<SecretString> {
    let value = request.headers().get(header::AUTHORIZATION)?.to_str().ok()?;
    let (scheme, secret) = value.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim().into())
}
