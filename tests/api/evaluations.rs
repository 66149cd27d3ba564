use serde_json::{Value, json};

use crate::harness::TestApp;

const EVALUATIONS: &str = "/v1/models/city/evaluations";

async fn evaluate(app: &TestApp, request: Value) -> Value {
    let job = app.finish(app.post(EVALUATIONS, request).await).await;
    assert_eq!(job["state"], "succeeded", "{job}");
    app.get(job["resource"].as_str().unwrap()).await.expect(200)
}

fn known(source_id: &str, target_id: Option<&str>) -> Value {
    json!({"source_id": source_id, "target_id": target_id})
}

#[tokio::test]
async fn known_pairs_give_the_figures_that_matches_do() {
    let (app, pair) = TestApp::with_city().await;
    let truth = &pair.truth[..40];
    let loner = pair.source.iter().find(|card| pair.truth.iter().all(|(id, _)| id != card.id()));
    let mut pairs: Vec<_> = truth.iter().map(|(card, phone)| known(card, Some(phone))).collect();
    pairs.extend([known(loner.unwrap().id(), None), known("never seen", Some(&truth[0].1))]);
    let methods = json!([{"method": "evidence"}, {"method": "naive_bayes"}, {"method": "p2t"}]);
    let request = json!({"purpose": "check", "known_pairs": pairs, "methods": methods});
    let evaluation = evaluate(&app, request).await;
    let figures = &evaluation["figures"];
    let counts = ["queries", "queries_with_partner", "unknown_ids"].map(|name| &figures[name]);
    assert_eq!(counts, [41, 40, 1]);

    let queries: Vec<_> = truth.iter().map(|(card, _)| json!({"id": card})).collect();
    for found in figures["methods"].as_array().unwrap() {
        let request = json!({"purpose": "check", "method": found["method"], "queries": queries});
        let answer = app.post("/v1/models/city/matches", request).await.expect(200);
        let results = answer["results"].as_array().unwrap().iter().zip(truth);
        let right = results.filter(|(result, (_, phone))| result["candidates"][0]["id"] == *phone);
        let named = right.clone().filter(|(result, _)| result["verdict"] == "match");
        let (top, share) = (&found["top_k"][0], right.count() as f64 / 40.0);
        assert_eq!([&top["k"], &top["share"]], [&json!(1), &json!(share)]);
        let [low, high] = [0, 1].map(|end| top["interval"][end].as_f64().unwrap());
        assert!(low <= share && share <= high && high - low > 0.08, "{top}");
        assert_eq!(found["recall"], named.count() as f64 / 40.0);
        let has_probability = answer["results"][0]["candidates"][0]["probability"].is_number();
        assert_eq!(found["calibration"].is_object(), has_probability);
    }

    assert!(!evaluation.to_string().contains(&truth[0].0));
    let kept = sqlx::query_scalar::<_, i64>("SELECT count(*) FROM evaluation_pairs");
    assert_eq!(kept.fetch_one(&app.state.pool).await.unwrap(), 0);
}

#[tokio::test]
async fn a_thinner_split_is_harder_and_curves_trade_length_for_finds() {
    let (app, _) = TestApp::with_city().await;
    let whole = evaluate(&app, json!({"queries": 60})).await;
    let split = json!({"source_rate": 0.1, "target_rate": 0.2, "duration_s": 400_000});
    let thin = evaluate(&app, json!({"split": split, "methods": [{}]})).await;
    let top1 =
        |evaluation: &Value| evaluation["figures"]["methods"][0]["top_k"][0]["share"].as_f64();
    assert!(
        top1(&whole) > Some(0.8) && top1(&thin) < top1(&whole),
        "{:?}",
        [&whole, &thin].map(top1)
    );

    let methods = whole["figures"]["methods"].as_array().unwrap();
    assert_eq!(methods.len(), 3);
    for curve in methods.iter().map(|found| found["curve"].as_array().unwrap()) {
        for axis in ["perceptiveness", "selectiveness"] {
            let values: Vec<f64> =
                curve.iter().map(|point| point[axis].as_f64().unwrap()).collect();
            assert!(values.is_sorted() && values[0] < values[values.len() - 1], "{curve:?}");
        }
    }

    let first = app.get(&format!("{EVALUATIONS}?limit=1")).await.expect(200);
    assert_eq!(first["items"], json!([thin]));
    let next = format!("{EVALUATIONS}?cursor={}", first["next_cursor"].as_str().unwrap());
    assert_eq!(app.get(&next).await.expect(200)["items"], json!([whole]));
    let path = format!("{EVALUATIONS}/{}", thin["id"].as_str().unwrap());
    app.delete(&path).await.expect(204);
    app.get(&path).await.problem(404, "not_found");
}

#[tokio::test]
async fn known_pairs_are_lookups_and_bad_requests_name_their_cause() {
    let (app, pair) = TestApp::with_city().await;
    let pairs = json!([known(&pair.truth[0].0, Some(&pair.truth[0].1))]);
    let lookup = json!({"purpose": "check", "known_pairs": pairs});
    let trainer = app.client(json!({"scopes": ["train"]})).await;
    trainer.post(EVALUATIONS, lookup.clone()).await.problem(403, "forbidden");
    let rationed = app.client(json!({"scopes": ["train", "match"], "daily_id_quota": 1})).await;
    rationed.post(EVALUATIONS, lookup).await.problem(429, "quota_exceeded");
    let outsider = app.client(json!({"scopes": ["train"], "datasets": ["cards"]})).await;
    outsider.get(EVALUATIONS).await.problem(404, "not_found");
    app.post(EVALUATIONS, json!({"known_pairs": pairs})).await.problem(422, "purpose_required");

    for (request, cause) in [
        (json!({"purpose": "x", "known_pairs": pairs, "split": {}}), "not both"),
        (json!({"purpose": "x", "known_pairs": [{"source_id": "a"}]}), "missing field `target_id`"),
        (json!({"split": {"source_rate": 1.5}}), "source_rate is 1.5"),
        (json!({"methods": []}), "the length of methods is 0"),
    ] {
        let detail = app.post(EVALUATIONS, request).await.problem(422, "invalid_request");
        assert!(detail.contains(cause), "{detail}");
    }
    let strangers = json!({"purpose": "x", "known_pairs": [known("a", Some("b"))]});
    let job = app.finish(app.post(EVALUATIONS, strangers).await).await;
    assert_eq!(job["error"]["code"], "evaluation_failed");
}
