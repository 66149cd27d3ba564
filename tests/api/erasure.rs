//! Erasure, retention and deleting a dataset.

use serde_json::{Value, json};
use trajlink::jobs::housekeeping;
use trajlink::store::audit::{self, Actor, Entry};
use trajlink::store::datasets;
use trajlink::store::erasure::Erasure;
use trajlink::trajectory::Trajectory;

use crate::harness::{TestApp, trajectory};

const DAY_S: i64 = 86_400;

async fn act(app: &TestApp, dataset: &str, action: &str, ids: &[&str]) -> Value {
    let path = format!("/v1/datasets/{dataset}/trajectories/{action}");
    app.post(&path, json!({"purpose": "test", "ids": ids})).await.expect(200)
}

async fn assert_absent(app: &TestApp, id: &str) {
    let dump = app.dump().await;
    assert_eq!(Vec::from_iter(dump.lines().filter(|row| row.contains(id))), Vec::<&str>::new());
    let finding = app.post("/v1/audit/verify", json!({})).await.expect(200);
    assert_eq!(finding["intact"], true, "{finding}");
}

/// A city in which one card and its phone have left a trace in every table that can name them.
async fn with_traces() -> (TestApp, String, String) {
    let (app, city) = TestApp::with_city().await;
    let (card, phone) = city.truth[0].clone();
    let pair = json!({"source_id": card, "target_id": phone});
    for (dataset, id) in [("cards", &card), ("phones", &phone)] {
        let good_rows: String =
            (0..200).map(|n| format!("other,{},103.8,1.3\n", 1_791_158_400 + n)).collect();
        let file = format!("id,time,lon,lat\n{good_rows}{id},1791158400,103.8,95\n");
        let path = format!("/v1/datasets/{dataset}/imports");
        app.send("POST", &path, &[("idempotency-key", dataset)], file).await.expect(200);
    }
    app.post("/v1/models/city/matches", json!({"purpose": "test", "ids": [card]}))
        .await
        .expect(200);
    app.finish(app.put("/v1/linkages/city", json!({"model": "city", "purpose": "test"})).await)
        .await;
    let decision = json!({"source_id": card, "target_id": phone, "decision": "confirm"});
    app.post("/v1/linkages/city/review", json!({"decisions": [decision]})).await.expect(200);
    let fused = app.post("/v1/linkages/city/fused", json!({"dataset": "fused"})).await;
    assert!(fused.status < 300, "{}", fused.text());
    app.worker().drain().await.unwrap();

    let training = json!({"source": "cards", "target": "phones", "known_pairs_from": "city"});
    app.put("/v1/models/reviewed", training).await.expect(202);
    let evaluation = json!({"purpose": "test", "known_pairs": [pair]});
    app.post("/v1/models/city/evaluations", evaluation).await.expect(202);

    let dump = app.dump().await;
    let tables = [
        "segments",
        "rejected_rows",
        "known_pairs",
        "evaluation_pairs",
        "audit_subjects",
        "linkage_pairs",
        "linkage_decisions",
        "fused_members",
    ];
    for table in tables {
        assert!(dump.lines().any(|row| row.contains(table) && row.contains(&card)), "{table}");
    }
    (app, card, phone)
}

#[tokio::test]
async fn after_an_erasure_no_table_holds_the_id_even_when_it_is_asked_for_again() {
    let (app, card, phone) = with_traces().await;
    let fused_before = app.get("/v1/datasets/fused").await.expect(200)["trajectories"].take();
    assert_eq!(act(&app, "cards", "erase", &[&card]).await["trajectories"], 1);
    assert_eq!(act(&app, "cards", "fetch", &[&card]).await["missing"], json!([card]));
    assert_absent(&app, &card).await;
    let fused = app.get("/v1/datasets/fused").await.expect(200)["trajectories"].take();
    assert!(fused.as_u64() < fused_before.as_u64());

    act(&app, "phones", "erase", &[&phone]).await;
    assert_absent(&app, &phone).await;
    let lookups = app.get("/v1/audit?action=match_trajectories").await.expect(200);
    let subject = &lookups["items"][0]["asked"][0];
    assert!(subject["token"].is_string() && subject["id"].is_null(), "{subject}");
}

#[tokio::test]
async fn deleting_a_dataset_deletes_what_was_made_from_it() {
    let (app, card, _) = with_traces().await;
    app.delete("/v1/datasets/cards").await.expect(204);
    assert_absent(&app, &card).await;
    for gone in ["datasets/cards", "datasets/fused", "models/city", "linkages/city"] {
        app.get(&format!("/v1/{gone}")).await.problem(404, "not_found");
    }
    app.worker().drain().await.unwrap();
    assert_eq!(app.get("/v1/jobs").await.expect(200)["items"], json!([]));
    app.get("/v1/datasets/phones").await.expect(200);
}

#[tokio::test]
async fn no_server_shows_an_erased_id_and_a_later_import_starts_afresh() {
    let (app, city) = TestApp::with_city().await;
    let other = app.replica();
    let request = json!({"purpose": "test", "ids": [city.truth[0].0]});
    let ask = async || other.post("/v1/models/city/matches", request.clone()).await.expect(200);
    let best = ask().await["results"][0]["candidates"][0]["id"].as_str().unwrap().to_owned();

    act(&app, "phones", "erase", &[&best]).await;
    let hidden = ask().await;
    assert!(!hidden.to_string().contains(&best));
    other.state.catalog.purge().await.unwrap();
    assert_eq!(ask().await, hidden);

    app.load("phones", &[trajectory(&best, &[(10, 1.0, 2.0)])]).await;
    let records = &act(&other, "phones", "fetch", &[&best]).await["trajectories"][0]["records"];
    assert_eq!(records.as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_lookup_that_overlaps_an_erasure_does_not_write_the_id_back() {
    let app = TestApp::new().await;
    let dataset = app.load("cards", &[trajectory("card-1", &[(10, 1.0, 2.0)])]).await.dataset;
    let mut lookup = app.state.pool.begin().await.unwrap();
    let entry = Entry::default().revealed(&dataset, ["card-1"]);
    audit::append(&mut *lookup, &Actor::nameless("test"), "lookup", &entry).await.unwrap();
    let commit_once_awaited = async {
        until_a_lock_is_awaited(&app).await;
        lookup.commit().await.unwrap();
    };
    tokio::join!(act(&app, "cards", "erase", &["card-1"]), commit_once_awaited);
    assert_absent(&app, "card-1").await;
}

#[tokio::test]
async fn retention_removes_old_records_and_erases_ids_left_with_none() {
    let app = TestApp::new().await;
    let now = chrono::Utc::now().timestamp();
    let seen = |id: &str, days: &[i64]| {
        let records =
            trajectory(id, &Vec::from_iter(days.iter().map(|ago| (now - ago * DAY_S, 1.0, 2.0))));
        let ages = [("age".to_owned(), days.iter().map(i64::to_string).collect())].into();
        Trajectory::with_attributes(id, records.records().to_vec(), ages)
    };
    app.load("cards", &[seen("card-gone", &[50, 40]), seen("card-kept", &[45, 20, 1])]).await;
    app.load("cards", &[seen("card-kept", &[45, 35])]).await;
    act(&app, "cards", "fetch", &["card-gone"]).await;

    let importer = app.client(json!({"scopes": ["import"]})).await;
    importer
        .put("/v1/datasets/cards", json!({"retention_days": 30}))
        .await
        .problem(403, "forbidden");
    app.put("/v1/datasets/cards", json!({"retention_days": 30})).await.expect(200);
    app.worker().drain().await.unwrap();
    assert_absent(&app, "card-gone").await;
    let dataset = datasets::find(&app.state.pool, "cards").await.unwrap().unwrap();
    assert_eq!((dataset.trajectory_count, dataset.record_count), (1, 2));
    let population = app.state.catalog.population(&dataset.current()).await.unwrap().population;
    assert_eq!(population.find("card-kept").unwrap().to_trajectory(), seen("card-kept", &[20, 1]));

    app.load("cards", &[seen("card-late", &[31])]).await;
    let an_hour_passes = "UPDATE jobs SET created_at = created_at - interval '1 hour'";
    sqlx::query(an_hour_passes).execute(&app.state.pool).await.unwrap();
    housekeeping::tidy(&app.state.pool).await.unwrap();
    app.worker().drain().await.unwrap();
    assert_absent(&app, "card-late").await;
}

/// Queues the removal of the dataset's one record, and returns the job's path.
async fn with_retention_queued() -> (TestApp, String) {
    let app = TestApp::new().await;
    app.load("cards", &[trajectory("a", &[(10, 1.0, 2.0)])]).await;
    app.put("/v1/datasets/cards", json!({"retention_days": 1})).await.expect(200);
    let job = app.get("/v1/jobs").await.expect(200)["items"][0]["id"].take();
    (app, format!("/v1/jobs/{}", job.as_str().unwrap()))
}

#[tokio::test]
async fn retention_that_is_lifted_while_its_job_waits_removes_nothing() {
    let (app, _) = with_retention_queued().await;
    let mut lifting = app.state.pool.begin().await.unwrap();
    datasets::put(&mut *lifting, "cards", None, Some(0)).await.unwrap();
    let commit_once_awaited = async {
        until_a_lock_is_awaited(&app).await;
        lifting.commit().await.unwrap();
    };
    let worker = app.worker();
    tokio::join!(worker.drain(), commit_once_awaited).0.unwrap();
    assert_eq!(app.get("/v1/datasets/cards").await.expect(200)["records"], 1);
}

#[tokio::test]
async fn retention_that_is_cancelled_while_it_runs_removes_nothing() {
    let (app, job) = with_retention_queued().await;
    let mut import = app.state.pool.begin().await.unwrap();
    datasets::put(&mut *import, "cards", None, None).await.unwrap();
    let cancel_once_awaited = async {
        until_a_lock_is_awaited(&app).await;
        let cancelled = app.post(&format!("{job}/cancel"), json!({})).await.expect(200);
        assert_eq!(cancelled["state"], "cancelled");
        import.commit().await.unwrap();
    };
    let worker = app.worker();
    tokio::join!(worker.drain(), cancel_once_awaited).0.unwrap();
    assert_eq!(app.get("/v1/datasets/cards").await.expect(200)["records"], 1);
}

#[tokio::test]
async fn a_job_that_overlaps_an_erasure_runs_again() {
    let (app, city) = TestApp::with_city().await;
    let accepted = app.put("/v1/models/city", json!({"source": "cards", "target": "phones"})).await;
    // The job reads its known pairs after its datasets, so this stops it in between.
    let mut pause = app.state.pool.begin().await.unwrap();
    sqlx::query("LOCK known_pairs").execute(&mut *pause).await.unwrap();
    let erase_meanwhile = async {
        until_a_lock_is_awaited(&app).await;
        let phones = datasets::find(&mut *pause, "phones").await.unwrap().unwrap();
        let mut erasure = Erasure::new(&mut pause);
        erasure.erase(phones.id, vec![city.truth[0].1.clone()]).await.unwrap();
        pause.commit().await.unwrap();
    };
    let (job, ()) = tokio::join!(app.finish(accepted), erase_meanwhile);
    assert_eq!(job["state"], "succeeded");
    assert_eq!(app.get("/v1/models/city").await.expect(200)["target_version"], 2);
}

#[tokio::test]
async fn erasures_that_wait_for_an_import_leave_connections_for_other_requests() {
    let app = TestApp::new().await;
    let dataset = app.load("cards", &[trajectory("a", &[(10, 1.0, 2.0)])]).await.dataset;
    let mut import = app.state.pool.begin().await.unwrap();
    datasets::next_version(&mut import, dataset.id).await.unwrap();
    let erasures = (0..20).map(|_| act(&app, "cards", "erase", &["a"]));
    let look_meanwhile = async {
        until_a_lock_is_awaited(&app).await;
        assert_eq!(act(&app, "cards", "fetch", &["a"]).await["missing"], json!([]));
        import.commit().await.unwrap();
    };
    tokio::join!(futures_util::future::join_all(erasures), look_meanwhile);
}

async fn until_a_lock_is_awaited(app: &TestApp) {
    let waiting = "SELECT FROM pg_stat_activity
                   WHERE wait_event_type = 'Lock' AND datname = current_database()";
    while sqlx::query(waiting).fetch_optional(&app.state.pool).await.unwrap().is_none() {
        tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    }
}
