//! Fused trajectories in each form.

use super::*;

#[tokio::test]
async fn fusing_keeps_every_record_on_the_target_clock_in_every_format() {
    let (app, sky) = with_airspace().await;
    let offset_s =
        link(&app, json!({})).await["serving"]["report"]["clock_offset_s"].as_i64().unwrap();
    assert!((-23..=-17).contains(&offset_s), "{offset_s}");
    let records: usize =
        sky.source.iter().chain(&sky.target).map(|track| track.records().len()).sum();

    let owners = paged(&app, "fused").await;
    assert_eq!(
        owners.iter().map(|owner| owner["records"].as_array().unwrap().len()).sum::<usize>(),
        records
    );
    let radar = sky.source.iter().find(|track| owners[0]["source_ids"][0] == track.id()).unwrap();
    let mut fused = owners[0]["records"].as_array().unwrap().iter();
    let first = fused.find(|record| record["attributes"]["origin_id"] == radar.id()).unwrap();
    assert_eq!(first["attributes"]["origin_dataset"], "radar");
    assert_eq!(first["time"], json!(radar.records()[0].time.plus_ms(offset_s * 1000)));

    for (n, media_type) in
        ["text/csv", "application/geo+json", "application/vnd.apache.parquet"].iter().enumerate()
    {
        let file = fetch_as(&app, "fused", media_type).await.body;
        assert_eq!(last_audited(&app).await.2.len(), sky.source.len() + sky.target.len());
        let dataset = format!("/v1/datasets/copy-{n}");
        app.put(&dataset, json!({})).await.expect(201);
        app.send("POST", &format!("{dataset}/imports"), &[], file).await;
        let copy = app.get(&dataset).await.expect(200);
        assert_eq!(
            (&copy["trajectories"], &copy["records"]),
            (&json!(owners.len()), &json!(records))
        );
    }
}

#[tokio::test]
async fn pages_hold_the_owners_of_the_file_when_the_source_is_in_fragments() {
    let (app, _) = with_airspace().await;
    app.train("reversed", "adsb", "radar").await;
    link(&app, json!({"model": "reversed"})).await;
    let owners = paged(&app, "fused").await;
    assert!(owners.iter().any(|owner| owner["source_ids"].as_array().unwrap().len() > 1));
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let members = owners.iter().flat_map(|owner| {
        let ids = ["source_ids", "target_ids"].map(|side| owner[side].as_array().unwrap());
        ids.into_iter().flatten().map(|member| (text(&owner["id"]), text(member)))
    });
    let rows = csv_rows(&app, "fused").await.into_iter();
    let in_file: Pairs = rows.map(|row| (row[0].clone(), row[row.len() - 1].clone())).collect();
    assert_eq!(members.clone().count(), in_file.len());
    assert_eq!(members.collect::<Pairs>(), in_file);
}

#[tokio::test]
async fn a_saved_fusion_links_to_a_third_source() {
    let (app, sky) = with_airspace().await;
    let linkage = link(&app, json!({})).await;
    let (path, request) =
        (format!("{LINKAGE}/fused"), json!({"dataset": "both", "linked_only": true}));
    let saved = app.post(&path, request.clone()).await.expect(201);
    assert_eq!(saved["trajectories"], linkage["serving"]["report"]["source"]["matched"]);
    app.post(&path, request).await.problem(409, "conflict");
    app.delete(LINKAGE).await.expect(204);

    let later = |track: &Trajectory| {
        let mut records: Vec<_> = track.records().iter().step_by(2).copied().collect();
        records.iter_mut().for_each(|record| record.time = record.time.plus_ms(-20_000 + 500));
        Trajectory::new(format!("m{}", track.id()), records)
    };
    app.load("mlat", &Vec::from_iter(sky.source.iter().map(later))).await;
    app.train("third", "both", "mlat").await;
    link(&app, json!({"model": "third"})).await;
    let owners = paged(&app, "fused").await;
    let linked = owners
        .iter()
        .filter(|owner| owner["source_ids"] != json!([]) && owner["target_ids"] != json!([]));
    assert!(linked.clone().count() > 75);
    for owner in linked {
        let radar_id = &owner["target_ids"][0].as_str().unwrap()[1..];
        let mut records = owner["records"].as_array().unwrap().iter();
        assert!(records.any(|record| record["attributes"]["origin_id"] == radar_id), "{radar_id}");
    }
}

#[tokio::test]
async fn saving_into_an_empty_dataset_does_not_lengthen_its_retention() {
    let (app, _) = with_airspace().await;
    link(&app, json!({"method": "exact_key"})).await;
    app.put("/v1/datasets/radar", json!({"retention_days": 900})).await.expect(200);
    app.put("/v1/datasets/short", json!({"retention_days": 7})).await.expect(201);
    for (dataset, days) in [("short", 7), ("new", 900)] {
        let saved = app.post(&format!("{LINKAGE}/fused"), json!({"dataset": dataset})).await;
        assert_eq!(saved.expect(201)["retention_days"], days);
    }
}
