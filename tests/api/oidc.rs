//! Tokens from a provider that runs in the test.

use axum::routing::get;
use axum::{Json, Router};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value, json};
use trajlink::api::AccessSettings;
use trajlink::api::access::Oidc;

use crate::harness::TestApp;

const ROLES: &str = r#"
    audience = "trajlink"
    claim = "groups"

    [[roles]]
    group = "tracers"
    scopes = ["import"]
    datasets = ["cards"]

    [[roles]]
    group = "auditors"
    scopes = ["audit"]
"#;

/// An Ed25519 key in PKCS #8, which is a fixed prefix and then the seed.
fn signing_key(seed: u8) -> EncodingKey {
    let prefix = hex::decode("302e020100300506032b657004220420").unwrap();
    EncodingKey::from_ed_der(&[prefix, vec![seed; 32]].concat())
}

async fn start_provider() -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let issuer = format!("http://{}", listener.local_addr().unwrap());
    let mut key = Jwk::from_encoding_key(&signing_key(1), Algorithm::EdDSA).unwrap();
    key.common.key_id = Some("current".into());
    let discovery = Json(json!({"issuer": issuer, "jwks_uri": format!("{issuer}/keys")}));
    let provider = Router::new()
        .route("/.well-known/openid-configuration", get(discovery))
        .route("/keys", get(Json(json!({"keys": [key]}))));
    tokio::spawn(axum::serve(listener, provider).into_future());
    issuer
}

async fn start() -> (TestApp, Value) {
    let issuer = start_provider().await;
    let oidc = Some(Oidc::new(&format!("issuer = {issuer:?}\n{ROLES}")).unwrap());
    let app = TestApp::new().await.replica_with(AccessSettings { oidc, ..Default::default() });
    let claims = json!({
        "iss": issuer, "aud": "trajlink", "sub": "42", "email": "tracer@example.org",
        "exp": chrono::Utc::now().timestamp() + 600, "groups": ["auditors", "tracers"],
    });
    (app, claims)
}

fn sign(claims: &Value, algorithm: Algorithm, key: &EncodingKey) -> String {
    let mut header = Header::new(algorithm);
    header.kid = Some("current".into());
    jsonwebtoken::encode(&header, claims, key).unwrap()
}

#[tokio::test]
async fn a_person_gets_their_first_role_and_is_audited_by_name() {
    let (app, mut claims) = start().await;
    let person = app.with_key(&sign(&claims, Algorithm::EdDSA, &signing_key(1)));
    person.get("/v1/audit").await.problem(403, "forbidden");
    person.put("/v1/datasets/phones", json!({})).await.problem(403, "forbidden");
    person.put("/v1/datasets/cards", json!({})).await.expect(201);
    let entry = &app.get("/v1/audit").await.expect(200)["items"][0];
    assert_eq!(
        (&entry["actor"], &entry["actor_name"]),
        (&json!("oidc:42"), &json!("tracer@example.org"))
    );

    claims["groups"] = json!(["canteen"]);
    let outsider = app.with_key(&sign(&claims, Algorithm::EdDSA, &signing_key(1)));
    outsider.get("/v1/datasets").await.problem(403, "forbidden");
}

#[tokio::test]
async fn a_person_without_a_role_cannot_fill_the_audit_log() {
    let (app, mut claims) = start().await;
    claims["groups"] = json!([]);
    let outsider = app.with_key(&sign(&claims, Algorithm::EdDSA, &signing_key(1)));
    for _ in 0..400 {
        outsider.get("/v1/me").await.problem(403, "forbidden");
    }
    let entries = app.get("/v1/audit?limit=1000").await.expect(200);
    assert!((120..400).contains(&entries["items"].as_array().unwrap().len()));
}

#[tokio::test]
async fn a_token_with_any_flaw_is_refused() {
    let (app, claims) = start().await;
    let now = chrono::Utc::now().timestamp();
    let flaws = [
        ("iss", json!("https://other.example.org")),
        ("aud", json!("another-service")),
        ("aud", Value::Null),
        ("exp", json!(now - 3600)),
        ("exp", Value::Null),
        ("nbf", json!(now + 3600)),
    ];
    let mut tokens = Vec::from(flaws.map(|(claim, value)| {
        let mut flawed = claims.clone();
        flawed[claim] = value;
        sign(&flawed, Algorithm::EdDSA, &signing_key(1))
    }));
    tokens.push(sign(&claims, Algorithm::EdDSA, &signing_key(2)));
    tokens.push(sign(&claims, Algorithm::HS256, &EncodingKey::from_secret(&[1; 32]).unwrap()));
    let unsigned = [json!({"alg": "none"}), claims]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    tokens.push(unsigned.join(".") + ".");
    for token in tokens {
        app.with_key(&token).get("/v1/me").await.problem(401, "unauthenticated");
    }
}

#[test]
fn a_provider_without_tls_is_refused() {
    let error = Oidc::new(&format!("issuer = \"http://id.example.org\"\n{ROLES}")).err().unwrap();
    assert_eq!(error.to_string(), "http://id.example.org must use https");
}
