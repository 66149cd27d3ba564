//! Times every feature through HTTP, beside its peer where there is one, and scores the answers.
//!
//! `cargo bench --bench service` uses a small and a large simulated city and an airspace.
//! `cargo bench --bench service -- FOLDER...` uses folders with `a.csv` (the source), `b.csv` (the
//! target) and `truth.csv` (a header, then a source id and a target id on each line).

mod accuracy;
mod folder;
mod pair;
mod peers;
mod run;
mod server;
mod shapes;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use comfy_table::Table;
use trajlink::simulate::{AirspaceSettings, SimulatedPair, airspace};

use crate::pair::Pair;
use crate::run::{Row, Settings, measure};
use crate::shapes::{Shape, town};

#[derive(Parser)]
struct Options {
    folders: Vec<PathBuf>,
    /// Compares data of these shapes with the same at ten times the size.
    #[arg(long, value_delimiter = ',', conflicts_with = "folders")]
    growth: Vec<Shape>,
    #[command(flatten)]
    settings: Settings,
    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

#[tokio::main]
async fn main() -> Result<()> {
    let Options { folders, growth, settings, .. } = Options::parse();
    for folder in &folders {
        print_speed(&measure(&settings, Pair::open(folder)?).await?);
    }
    for &shape in &growth {
        let (mut settings, name) = (settings.clone(), format!("{shape:?}"));
        settings.queries = settings.queries.min(shape.most_queries());
        let small = measure_simulated(&settings, &name, shape.at_scale(1)).await?;
        print_growth(&small, &measure_simulated(&settings, &name, shape.at_scale(10)).await?);
    }
    if folders.is_empty() && growth.is_empty() {
        let sky = airspace(&AirspaceSettings { flights: 3000, hours: 24.0, ..Default::default() });
        for (name, simulated) in [("town", town(2000)), ("city", town(50_000)), ("sky", sky)] {
            print_speed(&measure_simulated(&settings, name, simulated).await?);
        }
    }
    Ok(())
}

async fn measure_simulated(
    settings: &Settings,
    name: &str,
    pair: SimulatedPair,
) -> Result<Vec<Row>> {
    let folder = tempfile::TempDir::with_prefix(format!("{name}-"))?;
    measure(settings, Pair::save(&pair, folder.path())?).await
}

fn print_speed(rows: &[Row]) {
    let figures = |row: &Row| [Some(row.ours), row.peer, row.peer.map(|peer| peer / row.ours)];
    print(["Ours", "Peer", "Times faster"], rows.iter().map(|row| (row.work, figures(row))));
}

fn print_growth(small: &[Row], large: &[Row]) {
    let rows = small.iter().zip(large).map(|(small, large)| {
        (small.work, [small.ours, large.ours, large.ours / small.ours].map(Some))
    });
    print(["Small", "Ten times the size", "Growth"], rows);
}

fn print(headings: [&str; 3], rows: impl Iterator<Item = (&'static str, [Option<f64>; 3])>) {
    let mut table = Table::new();
    table.set_header(["Work, in ms"].into_iter().chain(headings));
    for (work, figures) in rows {
        let cells =
            figures.map(|figure| figure.map_or(String::new(), |value| format!("{value:.2}")));
        table.add_row([work.to_owned()].into_iter().chain(cells));
    }
    println!("{table}");
}
