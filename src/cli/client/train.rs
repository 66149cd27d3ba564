//! `trajlink train`, and how a model is shown.

use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::{Value, json};

use super::connection::Connection;
use super::flags::{FlagSet, Flags, NAME};
use super::jobs;
use super::output::{Output, percent, warn};
use super::transfer::existing_file;
use crate::api::Name;
use crate::api::models::KnownPair;
use crate::methods::PositionOffset;
use crate::store::models::Description;

pub const EXAMPLES: &str = "Examples:
  trajlink train cards-to-phones --source cards --target phones
  trajlink train flights --source radar --target adsb --clock-offset-s -30 --no-wait";

#[derive(Debug, clap::Args)]
pub struct Train {
    /// Training an existing model makes its next version.
    #[arg(value_parser = NAME)]
    model: Name,
    /// The dataset of the queries. Without it, the model serves only `match --file`.
    #[arg(long, value_name = "DATASET", value_parser = NAME)]
    source: Option<Name>,
    /// The dataset of the candidates.
    #[arg(long, value_name = "DATASET", value_parser = NAME)]
    target: Name,
    /// A CSV file with the columns `source_id` and `target_id`. Training needs none.
    #[arg(long, value_name = "FILE", value_parser = existing_file)]
    known_pairs: Option<PathBuf>,
    /// Add the confirmed pairs of a linkage to the known pairs.
    #[arg(long, value_name = "LINKAGE", value_parser = NAME)]
    known_pairs_from: Option<Name>,
    /// Show the job at once, without waiting for it.
    #[arg(long)]
    no_wait: bool,
    #[command(flatten)]
    settings: Flags<Training>,
}

#[derive(Debug)]
pub struct Training;

impl FlagSet for Training {
    const OPERATION: &str = "train_model";
    const HEADING: Option<&str> = Some("Training (learned from the data unless given)");
    const OMITTED: &[&str] = &["source", "target", "known_pairs", "known_pairs_from"];
}

impl Train {
    pub async fn run(self, api: &Connection, output: Output) -> anyhow::Result<()> {
        let Self { model, source, target, known_pairs, known_pairs_from, no_wait, settings } = self;
        let read = |path: PathBuf| read_pairs(&path).context(path.display().to_string());
        let known_pairs = known_pairs.map(read).transpose()?.unwrap_or_default();
        let request = settings.and(json!({"source": source, "target": target,
            "known_pairs": known_pairs, "known_pairs_from": known_pairs_from}));
        if no_wait {
            return jobs::show(output, &api.start(&format!("/v1/models/{model}"), request).await?);
        }
        output.show(&train(api, &model, request).await?, describe)
    }
}

pub async fn train(api: &Connection, model: &str, request: Value) -> anyhow::Result<Description> {
    api.put_and_wait(&format!("/v1/models/{model}"), request).await?;
    fetch_and_warn(api, model).await
}

/// Whoever uses a model should see what may be wrong with it.
pub async fn fetch_and_warn(api: &Connection, model: &str) -> anyhow::Result<Description> {
    let model: Description = api.get(&format!("/v1/models/{model}")).await?;
    model.report.iter().flat_map(|report| &report.warnings).for_each(|each| warn(&each.message));
    Ok(model)
}

pub fn describe(model: &Description) -> Vec<String> {
    let Description { name, version, source, target, report, .. } = model;
    let source = source.as_deref().unwrap_or("submitted trajectories");
    let mut lines = vec![format!("{name}, version {version}: from {source} to {target}")];
    let Some(report) = report else {
        lines.push("  not trained; see `trajlink jobs`".into());
        return lines;
    };
    lines.push(format!("  highest speed  {:.0} km/h", report.vmax_kmh));
    lines.push(format!("  clock offset   {} s", report.offsets.clock_offset_s));
    for step in &report.offsets.clock_steps {
        lines.push(format!("                 {} s from {}", step.clock_offset_s, step.from));
    }
    if let Some(PositionOffset { east_m, north_m }) = report.offsets.position_offset {
        lines.push(format!("  map offset     {east_m:.0} m east, {north_m:.0} m north"));
    }
    lines.push(format!("  known pairs    {}", report.known_pairs));
    if let Some(expected) = report.evidence.expected_accuracy {
        let absent = percent(report.evidence.absent_share);
        let first = expected.top1_interval.map(percent).join(" to ");
        let matched = percent(expected.match_recall);
        lines.push(format!("  estimated      {absent} of the owners are not in {target}"));
        lines.push(format!("                 of the others, {first} rank first; {matched} match"));
    }
    lines
}

fn read_pairs(path: &Path) -> anyhow::Result<Vec<KnownPair>> {
    Ok(csv::Reader::from_path(path)?.deserialize().collect::<Result<_, _>>()?)
}
