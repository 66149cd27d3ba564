//! Reads a folder with `a.csv`, `b.csv` and `truth.csv`.

use std::fs::File;
use std::path::Path;

use anyhow::Result;
use trajlink::formats::{self, Context, ImportOptions};
use trajlink::simulate::SimulatedPair;
use trajlink::trajectory::Trajectory;

pub fn read_folder(folder: &Path) -> Result<SimulatedPair> {
    let mut truth = csv::Reader::from_path(folder.join("truth.csv"))?;
    Ok(SimulatedPair {
        source: read(&folder.join("a.csv"))?,
        target: read(&folder.join("b.csv"))?,
        truth: truth.deserialize().collect::<Result<_, _>>()?,
    })
}

fn read(path: &Path) -> Result<Vec<Trajectory>> {
    let import = formats::read(&File::open(path)?, &ImportOptions::default(), &Context::default())?;
    let mut trajectories = Vec::new();
    import.drain(|mut batch| {
        trajectories.append(&mut batch);
        anyhow::Ok(())
    })?;
    trajectories.sort_by(|a, b| a.id().cmp(b.id()));
    Ok(trajectories)
}
