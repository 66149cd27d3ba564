//! Fits the judge of `evidence` to simulated worlds and to any folders of pairs.
//!
//! `cargo bench --bench judge -- --write taxis=pairs/taxi-week taxis=pairs/taxi-open pairs/seals`

#[path = "../service/folder.rs"]
mod folder;
mod table;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use rayon::prelude::*;
use trajlink::index::{Index, Population, UNWATCHED};
use trajlink::methods::{Cases, Judge, Model, ModelSettings};
use trajlink::simulate::{SimulatedPair, world};

const WEIGHTS: &str = "src/methods/evidence/judge/weights.json";
/// The source of every simulated world.
const SIMULATED: &str = "simulated";
/// A pair gives its first queries until so many have a partner, or until there are so many.
const PARTNERED_QUERIES: usize = 700;
const MOST_QUERIES: usize = 4000;
/// Sources that are left out gain nothing from more steps.
const STEPS: usize = 16_000;
/// One world in so many is also seen by a model without a source.
const SOURCELESS_STEP: u64 = 5;

/// Fits the judge of `evidence`, and shows how it does on pairs that it has not seen.
#[derive(Parser)]
struct Arguments {
    /// Folders with a.csv, b.csv and truth.csv, each as FOLDER or SOURCE=FOLDER. Pairs that are
    /// made from the same data must name the same source.
    pairs: Vec<String>,
    /// How many simulated worlds to fit to. They are numbered from 0.
    #[arg(long, default_value_t = 300)]
    worlds: u64,
    /// Show each pair's figures from a fit that left out its whole source.
    #[arg(long)]
    leave_out: bool,
    /// Replace the weights in the source tree.
    #[arg(long)]
    write: bool,
    /// Keep the pairs' cases in this folder, and use those that are there. They hold no ids or
    /// positions, and are stale once the evidence changes.
    #[arg(long)]
    cache: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

struct Lesson {
    source: String,
    name: String,
    cases: Cases,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let lesson = |source: &str, name: String, make: &dyn Fn() -> Result<Cases>| {
        let file = arguments.cache.as_ref().map(|folder| folder.join(format!("{name}.json")));
        let cases = match &file {
            Some(file) if file.exists() => serde_json::from_slice(&fs::read(file)?)?,
            _ => make()?,
        };
        if let Some(file) = file.filter(|file| !file.exists()) {
            fs::write(file, serde_json::to_vec(&cases)?)?;
        }
        anyhow::Ok(Lesson { source: source.to_owned(), name, cases })
    };
    let worlds = (0..arguments.worlds).map(|seed| (seed, true));
    let sourceless =
        (0..arguments.worlds).step_by(SOURCELESS_STEP as usize).map(|seed| (seed, false));
    let worlds =
        Vec::from_iter(worlds.chain(sourceless)).into_par_iter().map(|(seed, has_source)| {
            let name = format!("world-{seed}{}", if has_source { "" } else { "-without-source" });
            lesson(SIMULATED, name, &|| cases(&world(seed), has_source))
        });
    let mut lessons: Vec<Lesson> = worlds.collect::<Result<_>>()?;
    for argument in &arguments.pairs {
        let (source, folder) = argument.split_once('=').unwrap_or((argument, argument));
        let name = Path::new(folder).file_name().unwrap_or_default().to_string_lossy().into();
        lessons
            .push(lesson(source, name, &|| cases(&folder::read_folder(folder.as_ref())?, true))?);
    }

    if arguments.leave_out {
        let sources = BTreeSet::from_iter(lessons.iter().map(|lesson| &*lesson.source));
        println!("{}", table::HEADER);
        for source in sources.into_iter().filter(|&source| source != SIMULATED) {
            let (left_out, kept): (Vec<_>, Vec<_>) =
                lessons.iter().partition(|l| l.source == source);
            let judge = fit(&kept);
            left_out
                .iter()
                .for_each(|l| println!("{}", table::row(&l.name, &judge.figures(&l.cases))));
        }
    }
    if arguments.write {
        let judge = fit(&Vec::from_iter(&lessons));
        println!("\nWith every source in the fit:\n\n{}", table::HEADER);
        let real = lessons.iter().filter(|lesson| lesson.source != SIMULATED);
        real.for_each(|l| println!("{}", table::row(&l.name, &judge.figures(&l.cases))));
        fs::write(
            Path::new(env!("CARGO_MANIFEST_DIR")).join(WEIGHTS),
            serde_json::to_string(&judge)? + "\n",
        )?;
    }
    Ok(())
}

/// Sources count by the root of their number of pairs, and a lone pair for less, or it would be
/// learned by heart.
fn fit(lessons: &[&Lesson]) -> Judge {
    let pairs_of = |source: &str| lessons.iter().filter(|lesson| lesson.source == source).count();
    let weighted =
        lessons.iter().map(|l| (&l.cases, 1.0 / (pairs_of(&l.source) as f64 + 3.0).sqrt()));
    Judge::fit(&Vec::from_iter(weighted), STEPS)
}

/// Trains without the truth, as a user would.
fn cases(pair: &SimulatedPair, has_source: bool) -> Result<Cases> {
    if pair.truth.is_empty() {
        return Ok(Cases::default());
    }
    let [source, target] =
        [&pair.source, &pair.target].map(|s| Population::from(Index::from_iter(s)));
    let settings = ModelSettings::default();
    let model = Model::train(has_source.then_some(&source), &target, &settings, &[], UNWATCHED)?;
    let mut partners: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    pair.truth.iter().for_each(|(a, b)| partners.entry(a).or_default().push(b.clone()));
    let mut partnered = 0;
    let queries = source.tracks().into_iter().take(MOST_QUERIES).map_while(|query| {
        let partners = partners.get(query.id()).map_or(&[][..], Vec::as_slice);
        partnered += usize::from(!partners.is_empty());
        (partnered <= PARTNERED_QUERIES).then_some((query, partners))
    });
    Ok(model.cases(&Vec::from_iter(queries), &target))
}
