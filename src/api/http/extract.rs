//! Extractors whose errors name the field, and are problem documents.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::error::Category;
use tokio::sync::Semaphore;

use super::upload::{Chunks, JSON_LIMIT_BYTES};
use super::{ApiError, ApiResult, Code};

/// A longer body would hold up other requests while it is parsed, so it gets a thread of its own.
const INLINE_PARSE_BYTES: usize = 1 << 20;
/// A value of two bytes takes dozens once parsed, so the size alone does not bound the memory.
const MOST_COMMAS: usize = 10_000_000;

static LONG_PARSES: Semaphore = Semaphore::const_new(2);

/// A JSON body, whatever the `Content-Type`. An empty body reads as `{}`.
pub struct Json<T>(pub T);

impl<T: DeserializeOwned + Send + 'static, S: Sync> FromRequest<S> for Json<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> ApiResult<Self> {
        let mut chunks = Chunks::new(request.into_body(), JSON_LIMIT_BYTES);
        let mut bytes = Vec::new();
        while let Some(chunk) = chunks.next().await? {
            bytes.extend_from_slice(&chunk);
        }
        if bytes.len() > INLINE_PARSE_BYTES {
            let turn = LONG_PARSES.acquire().await.map_err(ApiError::internal)?;
            return crate::catalog::blocking(move || (parse(&bytes), turn).0).await;
        }
        parse(if bytes.is_empty() { b"{}" } else { &bytes })
    }
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> ApiResult<Json<T>> {
    if memchr::memchr_iter(b',', bytes).count() > MOST_COMMAS {
        return Err(Code::TooLarge.because("the body has more than 10 million values"));
    }
    serde_json::from_slice(bytes).map(Json).map_err(|error| explain::<T>(bytes, &error))
}

/// Parses again while tracking the path, which would slow the requests that are in order.
fn explain<T: DeserializeOwned>(bytes: &[u8], error: &serde_json::Error) -> ApiError {
    if error.classify() != Category::Data {
        return Code::MalformedRequest.because(format!("the body is not JSON: {error}"));
    }
    let mut reader = serde_json::Deserializer::from_slice(bytes);
    let path =
        serde_path_to_error::deserialize::<_, T>(&mut reader).err().map(|e| e.path().clone());
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    match path.filter(|path| path.iter().len() > 0) {
        Some(path) => Code::InvalidRequest.because(format!("{path}: {cause}")),
        None => Code::InvalidRequest.because(cause),
    }
}

/// For a flattened struct, whose errors would otherwise not name the field.
pub fn naming_fields<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    fields: D,
) -> Result<T, D::Error> {
    serde_path_to_error::deserialize(fields).map_err(serde::de::Error::custom)
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        axum::Json(self.0).into_response()
    }
}

/// The query string. Parameters that the spec does not list were refused before this.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        let parsed = axum::extract::Query::try_from_uri(&parts.uri);
        parsed.map(|query| Self(query.0)).map_err(|error| Code::InvalidRequest.because(error))
    }
}

pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        let parsed = axum::extract::Path::from_request_parts(parts, state).await;
        parsed.map(|path| Self(path.0)).map_err(|error| Code::InvalidRequest.because(error))
    }
}
