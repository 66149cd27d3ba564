//! Two datasets and the truth about them, in a folder.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::Result;
use trajlink::formats::write::Format;
use trajlink::simulate::SimulatedPair;
use trajlink::trajectory::Trajectory;

use crate::folder::read_folder;

pub struct Pair {
    pub folder: PathBuf,
    /// Each in id order.
    pub source: Vec<Trajectory>,
    pub target: Vec<Trajectory>,
    owners: HashMap<String, Vec<String>>,
}

impl Pair {
    pub fn open(folder: &Path) -> Result<Self> {
        let SimulatedPair { source, target, truth } = read_folder(folder)?;
        let mut owners: HashMap<String, Vec<String>> = HashMap::new();
        truth.into_iter().for_each(|(a, b)| owners.entry(a).or_default().push(b));
        Ok(Self { folder: folder.to_owned(), source, target, owners })
    }

    pub fn save(simulated: &SimulatedPair, folder: &Path) -> Result<Self> {
        for (name, trajectories) in [("a.csv", &simulated.source), ("b.csv", &simulated.target)] {
            let names: BTreeSet<_> =
                trajectories.iter().flat_map(|t| t.attributes().keys()).collect();
            let names = Vec::from_iter(names.into_iter().cloned());
            let mut writer =
                Format::Csv.writer(BufWriter::new(File::create(folder.join(name))?), &names)?;
            trajectories.iter().try_for_each(|trajectory| writer.write(trajectory))?;
            writer.finish()?;
        }
        let mut truth = csv::Writer::from_path(folder.join("truth.csv"))?;
        truth.serialize(("a_id", "b_id"))?;
        simulated.truth.iter().try_for_each(|pair| truth.serialize(pair))?;
        truth.flush()?;
        Self::open(folder)
    }

    pub fn file(&self, side: &str) -> PathBuf {
        self.folder.join(side).with_extension("csv")
    }

    /// The target ids that have this source id's owner.
    pub fn owners(&self, source_id: &str) -> &[String] {
        self.owners.get(source_id).map_or(&[], Vec::as_slice)
    }

    pub fn true_pair_count(&self) -> usize {
        self.owners.values().map(Vec::len).sum()
    }

    pub fn record_count(&self) -> usize {
        self.source.iter().chain(&self.target).map(|trajectory| trajectory.records().len()).sum()
    }
}
