//! `trajlink explain`.

use std::path::PathBuf;

use anyhow::Context;
use serde_json::json;

use super::connection::Connection;
use super::flags::{FlagSet, Flags, NAME};
use super::import::Reading;
use super::matches::{by_id, read_queries};
use super::output::{Output, cell, table, time};
use super::train::fetch_and_warn;
use super::transfer::existing_file;
use crate::api::Name;
use crate::api::matches::explanations::Explained;

pub const EXAMPLES: &str = "Examples:
  trajlink explain cards-to-phones 2565 p-0417 --purpose 'case 2027/014'";

/// The length of the bar of the heaviest part.
const BAR_WIDTH: f64 = 30.0;

#[derive(Debug, clap::Args)]
pub struct Explain {
    #[arg(value_parser = NAME)]
    model: Name,
    /// A trajectory of the model's source, or of --file. In a file without ids, it is `file`.
    query: String,
    /// Any trajectory of the model's target.
    candidate: String,
    /// Submit the query from a file, which is not stored.
    #[arg(long, value_parser = existing_file)]
    file: Option<PathBuf>,
    #[command(flatten)]
    settings: Flags<Explain>,
    #[command(flatten)]
    reading: Flags<Reading>,
}

impl FlagSet for Explain {
    const OPERATION: &str = "explain_pair";
    const OMITTED: &[&str] = &["query", "candidate"];
}

impl Explain {
    pub async fn run(self, api: &Connection, output: Output) -> anyhow::Result<()> {
        let Self { model, query, candidate, file, settings, reading } = self;
        let query = match file {
            Some(path) => read_queries(api, &path, &reading.fields)
                .await?
                .remove(&query)
                .with_context(|| format!("{} has no trajectory {query}", path.display()))?,
            None => by_id(query),
        };
        fetch_and_warn(api, &model).await?;
        let request = settings.and(json!({"query": query, "candidate": candidate}));
        let explained = api.post(&format!("/v1/models/{model}/explanations"), &request).await?;
        output.show(&explained, describe)
    }
}

fn describe(Explained { explanation, .. }: &Explained) -> Vec<String> {
    let heaviest = explanation.parts.iter().map(|part| part.weight_bits.abs()).fold(1.0, f64::max);
    let parts = explanation.parts.iter().map(|part| {
        let sign = if part.weight_bits < 0.0 { "-" } else { "+" };
        let bar = sign.repeat((part.weight_bits.abs() / heaviest * BAR_WIDTH).round() as usize);
        [cell(part.kind).replace('_', " "), bits(part.weight_bits), bar]
    });
    let total = ["score".into(), bits(explanation.score), String::new()];
    let parts = table(["evidence", "bits", ""], parts.chain([total]));
    let mut sections = vec![explanation.summary.clone(), parts];

    for (kind, journeys) in [
        ("meeting", &explanation.meetings),
        ("impossible journey", &explanation.impossible_journeys),
    ] {
        let rows = journeys.iter().map(|journey| {
            let [lon, lat] = [journey.from.lon, journey.from.lat].map(|at| format!("{at:.5}"));
            let gap = format!("{:.0} s", journey.gap_s);
            let distance = format!("{:.0} m", journey.distance_m);
            [time(journey.from.time), lon, lat, gap, distance, bits(journey.weight_bits)]
        });
        if !journeys.is_empty() {
            sections.push(table([kind, "lon", "lat", "gap", "distance", "bits"], rows));
        }
    }
    sections.join(&String::new())
}

fn bits(weight: f64) -> String {
    format!("{weight:+.1}")
}
