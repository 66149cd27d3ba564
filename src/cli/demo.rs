//! A first run on simulated data, through the public API.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use chrono::{TimeDelta, Utc};
use comfy_table::Table;
use reqwest::Method;
use secrecy::ExposeSecret;
use serde::de::IgnoredAny;
use serde_json::json;

use super::Server;
use super::client::Connection;
use crate::api::datasets::Dataset;
use crate::api::matches::{MatchResult, Matches};
use crate::formats::write::Format;
use crate::methods::percent;
use crate::simulate::{AirspaceSettings, CitySettings, SimulatedPair, airspace, city};
use crate::store::keys::{Grant, Scope};
use crate::store::models::Description;
use crate::trajectory::Trajectory;

const CITY: [&str; 2] = ["demo-cards", "demo-phones"];
const AIRSPACE: [&str; 2] = ["demo-radar", "demo-adsb"];
const CARDS_SHOWN: usize = 8;

pub async fn run(server: &Server) -> anyhow::Result<()> {
    let api = connect(server).await?;
    println!("A simulated sky, seen by a radar and by an ADS-B feed:");
    let flights = airspace(&AirspaceSettings { flights: 200, ..AirspaceSettings::default() });
    import_and_train(&api, "demo-flights", AIRSPACE, &flights).await?;
    let linkage = json!({"model": "demo-flights", "purpose": "demo"});
    api.put_and_wait("/v1/linkages/demo-flights", linkage).await?;
    println!("  linked the two as a whole: /v1/linkages/demo-flights");

    println!("\nA simulated week in a city, where most people carry a fare card and a phone:");
    let people = city(&CitySettings::default());
    import_and_train(&api, "demo", CITY, &people).await?;
    let ids: Vec<&str> = people.source.iter().take(CARDS_SHOWN).map(Trajectory::id).collect();
    let (path, request) = ("/v1/models/demo/matches", json!({"purpose": "demo", "ids": ids}));
    let matches: Matches = api.call(Method::POST, path, request.to_string()).await?;
    println!("\n{}", answers_beside_truth(&ids, &matches, &people));

    let (url, key) = (&api.url, api.key.expose_secret());
    let query = json!({"purpose": "demo", "queries": [{"id": ids[0]}]});
    println!("\nStill serving. Try:\n");
    println!("    curl {url}{path} -H 'Authorization: Bearer {key}' -d '{query}'\n");
    println!("The console is at {url}/ and the API reference at {url}/docs.");
    println!("That key opens only the demo's data, for a week. Ctrl-C stops the server.");
    Ok(())
}

/// The admin key may be unknown by now, so the demo makes a narrow key of its own.
async fn connect(server: &Server) -> anyhow::Result<Connection> {
    let grant = Grant {
        scopes: Scope::ALL.into_iter().filter(|&scope| scope != Scope::Admin).collect(),
        datasets: Some(CITY.into_iter().chain(AIRSPACE).map(str::to_owned).collect()),
        ..Grant::default()
    };
    Connection::to_own(server, "demo", &grant, Some(Utc::now() + TimeDelta::weeks(1))).await
}

async fn import_and_train(
    api: &Connection,
    model: &str,
    [source, target]: [&str; 2],
    pair: &SimulatedPair,
) -> anyhow::Result<()> {
    for (name, trajectories) in [(source, &pair.source), (target, &pair.target)] {
        let path = format!("/v1/datasets/{name}");
        let description = json!({"description": "Simulated by the demo"}).to_string();
        let mut dataset: Dataset = api.call(Method::PUT, &path, description).await?;
        if dataset.records == 0 {
            api.call::<IgnoredAny>(Method::POST, &format!("{path}/imports"), to_csv(trajectories)?)
                .await?;
            dataset = api.call(Method::GET, &path, "").await?;
        }
        println!("  {name}: {} trajectories, {} records", dataset.trajectories, dataset.records);
    }
    let (start, path) = (Instant::now(), format!("/v1/models/{model}"));
    api.put_and_wait(&path, json!({"source": source, "target": target})).await?;
    println!("  trained in {:.1} s, without being told any pair", start.elapsed().as_secs_f64());
    let trained: Description = api.call(Method::GET, &path, "").await?;
    for warning in trained.report.iter().flat_map(|report| &report.warnings) {
        println!("  note: {}", warning.message);
    }
    Ok(())
}

fn to_csv(trajectories: &[Trajectory]) -> std::io::Result<Vec<u8>> {
    let names: BTreeSet<&String> =
        trajectories.iter().flat_map(|t| t.attributes().keys()).collect();
    let (names, mut file) = (Vec::from_iter(names.into_iter().cloned()), Vec::new());
    let mut writer = Format::Csv.writer(&mut file, &names)?;
    trajectories.iter().try_for_each(|trajectory| writer.write(trajectory))?;
    writer.finish()?;
    Ok(file)
}

fn answers_beside_truth(ids: &[&str], matches: &Matches, pair: &SimulatedPair) -> Table {
    let truth: HashMap<&str, &str> =
        pair.truth.iter().map(|(card, phone)| (&**card, &**phone)).collect();
    let mut table = Table::new();
    table.set_header(["Card", "Verdict", "First candidate", "Second candidate", "True phone"]);
    for (&card, MatchResult { ranking, .. }) in ids.iter().zip(&matches.results) {
        let candidate = |rank: usize| {
            ranking.candidates.get(rank).map_or(String::new(), |candidate| {
                format!("{} ({})", candidate.id, percent(candidate.probability.unwrap_or_default()))
            })
        };
        let verdict = json!(ranking.verdict).as_str().unwrap_or_default().to_owned();
        let phone = truth.get(card).unwrap_or(&"has no phone").to_string();
        table.add_row([card.to_owned(), verdict, candidate(0), candidate(1), phone]);
    }
    table
}
