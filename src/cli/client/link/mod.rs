//! `trajlink link`.

mod scratch;
mod signals;

use std::path::PathBuf;

use anyhow::Context;
use serde_json::{Value, json};

use super::connection::{Connection, ConnectionOptions};
use super::exit::Failure;
use super::export::linkage_file;
use super::flags::{Fields, FlagSet, Flags, NAME};
use super::import::{Reading, create_dataset, headline, import_file, put_sites};
use super::output::{Output, note, warn};
use super::train::{Training, fetch_and_warn, train};
use super::transfer::{Draft, download, existing_file};
use crate::api::Name;
use crate::api::linkages::LinkageDescription;
use crate::formats::write::Format;
use crate::store::linkages::results::LinkagePair;
use crate::store::models::Description;
use scratch::Scratch;
use signals::StopSignals;

pub const EXAMPLES: &str = "Examples:
  trajlink link radar.csv adsb.parquet -o links.csv
  trajlink link taps.csv calls.csv --source-zone Asia/Singapore --source-sites stops.txt
  trajlink link --model cards-to-phones --name october --purpose 'study 12' -o links.csv

Two files are linked on the server that TRAJLINK_URL or TRAJLINK_KEY names, or else on a temporary
one. Either way they are removed afterwards. A flag for reading files applies to both, or to one if
it starts with --source- or --target-.";

#[derive(Debug, clap::Args)]
pub struct Link {
    /// The file of the source.
    #[arg(required_unless_present = "model", value_parser = existing_file)]
    source: Option<PathBuf>,
    /// The file of the target.
    #[arg(required_unless_present = "model", value_parser = existing_file)]
    target: Option<PathBuf>,
    /// Where the links go, as CSV. Standard output unless given.
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write the doubtful pairs, which are not links.
    #[arg(long, value_name = "FILE")]
    doubtful: Option<PathBuf>,
    /// Link the datasets of this model, in place of two files, and keep the linkage.
    #[arg(long, value_parser = NAME, conflicts_with_all = ["source", "source_sites", "target_sites"])]
    model: Option<Name>,
    /// The name of the linkage that is kept. By default the model's.
    #[arg(long, value_parser = NAME, conflicts_with = "source")]
    name: Option<Name>,
    /// The stops or towers of a source without coordinates.
    #[arg(long, value_name = "FILE", value_parser = existing_file)]
    source_sites: Option<PathBuf>,
    /// The stops or towers of a target without coordinates.
    #[arg(long, value_name = "FILE", value_parser = existing_file)]
    target_sites: Option<PathBuf>,
    #[command(flatten)]
    linking: Flags<Link>,
    #[command(flatten)]
    training: Flags<Training>,
    #[command(flatten)]
    reading: Flags<Reading>,
    #[command(flatten)]
    source_reading: Flags<SourceReading>,
    #[command(flatten)]
    target_reading: Flags<TargetReading>,
}

impl FlagSet for Link {
    const OPERATION: &str = "start_linkage";
    const HEADING: Option<&str> = Some("Linking");
    const OMITTED: &[&str] = &["model", "limit"];
}

#[derive(Debug)]
struct SourceReading;

impl FlagSet for SourceReading {
    const OPERATION: &str = Reading::OPERATION;
    const OMITTED: &[&str] = Reading::OMITTED;
    const PREFIX: &str = "source-";
}

#[derive(Debug)]
struct TargetReading;

impl FlagSet for TargetReading {
    const OPERATION: &str = Reading::OPERATION;
    const OMITTED: &[&str] = Reading::OMITTED;
    const PREFIX: &str = "target-";
}

/// Opened before the work, so that a wrong path does not waste it.
struct Files {
    links: Option<Draft>,
    doubtful: Option<Draft>,
}

impl Link {
    pub async fn run(self, server: ConnectionOptions, output: Output) -> anyhow::Result<()> {
        self.check()?;
        let mut stop = StopSignals::catch()?;
        let open = |path: &Option<PathBuf>| path.as_deref().map(Draft::new).transpose();
        let files = Files { links: open(&self.output)?, doubtful: open(&self.doubtful)? };
        if let Some(model) = &self.model {
            let (api, name) = (server.connect()?, self.name.as_ref().unwrap_or(model));
            let model = fetch_and_warn(&api, model).await?;
            return stop.unless_stopped(self.link(&api, &model, name, files, output)).await;
        }
        let scratch = Scratch::open(server, self.linking.fields.contains_key("purpose")).await?;
        let work = async {
            let model = self.import_and_train(&scratch).await?;
            self.link(&scratch.api, &model, &scratch.name, files, output).await
        };
        let outcome = stop.unless_stopped(work).await;
        match (outcome, scratch.close().await) {
            (Err(error), Err(left_behind)) => {
                warn(format!("{left_behind:#}"));
                Err(error)
            }
            (outcome, closed) => outcome.and(closed),
        }
    }

    /// Refuses flags that would be ignored, and an output that would replace an input.
    fn check(&self) -> Result<(), Failure> {
        let for_files = [
            &self.training.fields,
            &self.reading.fields,
            &self.source_reading.fields,
            &self.target_reading.fields,
        ];
        if self.model.is_some() && for_files.iter().any(|fields| !fields.is_empty()) {
            return Err(Failure::Usage("flags for training and reading do not go with --model"));
        }
        let real = |path: &Option<PathBuf>| path.as_ref()?.canonicalize().ok();
        let inputs = [&self.source, &self.target, &self.source_sites, &self.target_sites].map(real);
        let mut outputs = [&self.output, &self.doubtful].map(real).into_iter();
        if outputs.any(|output| output.is_some() && inputs.contains(&output)) {
            return Err(Failure::Usage("the output would replace one of the inputs"));
        }
        Ok(())
    }

    async fn import_and_train(&self, scratch: &Scratch) -> anyhow::Result<Description> {
        let (api, [source, target]) = (&scratch.api, scratch.datasets());
        for (dataset, file, sites, own_options) in [
            (&source, &self.source, &self.source_sites, &self.source_reading.fields),
            (&target, &self.target, &self.target_sites, &self.target_reading.fields),
        ] {
            let file = file.as_ref().context("two files are needed")?;
            create_dataset(api, dataset).await?;
            if let Some(sites) = sites {
                put_sites(api, dataset, sites, &Fields::new()).await?;
            }
            let mut options = self.reading.fields.clone();
            options.extend(own_options.clone());
            note(headline(file, &import_file(api, dataset, file, &options).await?));
        }
        let request = self.training.and(json!({"source": source, "target": target}));
        train(api, &scratch.name, request).await
    }

    async fn link(
        &self,
        api: &Connection,
        model: &Description,
        name: &str,
        files: Files,
        output: Output,
    ) -> anyhow::Result<()> {
        let path = format!("/v1/linkages/{name}");
        api.put_and_wait(&path, self.linking.and(json!({"model": model.name}))).await?;
        let linkage: LinkageDescription = api.get(&path).await?;
        note(summary(&linkage).context("the linkage has no results")?);

        if files.doubtful.is_some() {
            download(linkage_file(api, name, "review", Format::Csv), files.doubtful).await?;
        }
        let warnings = model.report.as_ref().map(|report| &report.warnings);
        let mut answer: Value = json!({"warnings": warnings, "linkage": linkage});
        if output.json && files.links.is_none() {
            answer["links"] = json!(api.list::<LinkagePair>(&format!("{path}/links")).await?);
        } else {
            download(linkage_file(api, name, "links", Format::Csv), files.links).await?;
        }
        output.show(&answer, |_| Vec::new())
    }
}

fn summary(linkage: &LinkageDescription) -> Option<String> {
    let report = linkage.serving.as_ref()?.report.as_ref()?;
    let (links, doubtful) = (report.links, report.doubtful);
    let wrong = report.expected_wrong_links.map(|n| format!(" (about {n:.1} may be wrong)"));
    let [source, target] = [&report.source, &report.target]
        .map(|side| format!("{} of {}", side.matched, side.trajectories));
    Some(format!(
        "{links} links{}, for {source} source and {target} target trajectories; \
         {doubtful} doubtful pairs left out",
        wrong.unwrap_or_default()
    ))
}
