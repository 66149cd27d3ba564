//! Calling a server.

use anyhow::Context;
use chrono::{DateTime, Utc};
use reqwest::{Body, Method, RequestBuilder, Response, Url};
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::exit::Failure;
use crate::api::Page;
use crate::api::http::client_builder;
use crate::cli::Server;
use crate::store::keys::{self, Grant};

const DEFAULT_URL: &str = "http://127.0.0.1:8080";
const LARGEST_PAGE: usize = 1000;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Server and output")]
pub struct ConnectionOptions {
    /// The server [default: http://127.0.0.1:8080]
    #[arg(long, global = true, env = "TRAJLINK_URL", hide_env_values = true)]
    url: Option<Url>,
    /// A key, or a token from the server's OIDC provider. Prefer the variable, which other users
    /// of this machine cannot see.
    #[arg(long, global = true, env = "TRAJLINK_KEY", hide_env_values = true)]
    key: Option<SecretString>,
}

pub struct Connection {
    http: reqwest::Client,
    pub url: String,
    pub key: SecretString,
}

impl ConnectionOptions {
    pub fn is_configured(&self) -> bool {
        self.url.is_some() || self.key.is_some()
    }

    pub fn connect(self) -> anyhow::Result<Connection> {
        let key = self.key.ok_or(Failure::Usage("set TRAJLINK_KEY to a key of the server"))?;
        let url = self.url.as_ref().map_or(DEFAULT_URL, Url::as_str).trim_end_matches('/');
        Ok(Connection { http: client_builder().build()?, url: url.to_owned(), key })
    }
}

impl Connection {
    /// To a server that this process runs, with a new key.
    pub async fn to_own(
        server: &Server,
        key_name: &str,
        grant: &Grant,
        expires_at: Option<DateTime<Utc>>,
    ) -> anyhow::Result<Self> {
        let key = keys::new_secret();
        keys::create(&server.state.pool, key_name, &key, grant, expires_at).await?;
        Ok(Self { http: client_builder().no_proxy().build()?, url: server.local_url(), key })
    }

    pub(super) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.url));
        request.bearer_auth(self.key.expose_secret())
    }

    pub async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: impl Into<Body>,
    ) -> anyhow::Result<T> {
        answer(self.request(method, path).body(body)).await
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        answer(self.request(Method::GET, path)).await
    }

    pub(super) async fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> anyhow::Result<T> {
        answer(self.request(Method::POST, path).json(body)).await
    }

    pub(super) async fn delete(&self, path: &str) -> anyhow::Result<()> {
        send(self.request(Method::DELETE, path)).await.map(drop)
    }

    pub(super) async fn list<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<Vec<T>> {
        pages(|| self.request(Method::GET, path), usize::MAX).await
    }
}

/// The response, if it is a success.
pub async fn send(request: RequestBuilder) -> anyhow::Result<Response> {
    let response = request.send().await?;
    let (status, url) = (response.status(), response.url().clone());
    if status.is_success() {
        return Ok(response);
    }
    let problem = response.json().await.with_context(|| format!("{url} answered {status}"))?;
    Err(Failure::Problem(problem).into())
}

pub async fn answer<T: DeserializeOwned>(request: RequestBuilder) -> anyhow::Result<T> {
    send(request).await?.json().await.context("the server's answer cannot be read")
}

/// The first `limit` items of a list, from as many pages as that takes.
pub async fn pages<T: DeserializeOwned>(
    request: impl Fn() -> RequestBuilder,
    limit: usize,
) -> anyhow::Result<Vec<T>> {
    let (mut items, mut cursor) = (Vec::new(), None);
    while items.len() < limit {
        let size = LARGEST_PAGE.min(limit - items.len());
        let request = request().query(&[("limit", size)]).query(&[("cursor", cursor)]);
        let page: Page<T> = answer(request).await?;
        items.extend(page.items);
        cursor = page.next_cursor;
        if cursor.is_none() {
            break;
        }
    }
    Ok(items)
}
