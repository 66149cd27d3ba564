//! Every feature on one pair, timed on a server of its own.

use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use trajlink::api::matches::Matches;

use crate::accuracy::{Accuracy, share_exact};
use crate::pair::Pair;
use crate::peers::{self, PairScan};
use crate::server::Server;

/// How many times the peer and each lookup other than a match are timed.
const SAMPLES: usize = 50;

#[derive(Clone, clap::Args)]
pub struct Settings {
    /// How many source ids are matched, one request each.
    #[arg(long, default_value_t = 1000)]
    pub queries: usize,
    #[arg(long, default_value = "evidence")]
    method: String,
    /// How many of those are also matched by scoring every candidate in full.
    #[arg(long, default_value_t = 0, conflicts_with = "method")]
    exhaustive: usize,
    /// Skips the linkage, which matches every source id.
    #[arg(long)]
    no_linkage: bool,
}

/// A time in milliseconds or a size in megabytes.
pub struct Row {
    pub work: &'static str,
    pub ours: f64,
    pub peer: Option<f64>,
}

pub async fn measure(settings: &Settings, pair: Pair) -> Result<Vec<Row>> {
    Run { settings, pair, server: Server::start().await?, rows: Vec::new() }.all().await
}

struct Run<'a> {
    settings: &'a Settings,
    pair: Pair,
    server: Server,
    rows: Vec<Row>,
}

impl Run<'_> {
    async fn all(mut self) -> Result<Vec<Row>> {
        println!("\n{}", self.pair.folder.display());
        self.import().await?;
        let model = json!({"source": "a", "target": "b"});
        let (training_ms, _) = timed(self.server.run_job("models/m", model)).await?;
        self.row("Training", training_ms, None);

        let scan_ms = self.matches().await?;
        self.lookups().await?;
        if !self.settings.no_linkage {
            self.linkage(scan_ms).await?;
        }
        let (export_ms, _) = timed(self.server.post("datasets/b/exports", json!({}))).await?;
        self.row("Export of the target", export_ms, None);
        if let Some([resident, peak]) = self.server.memory_bytes() {
            println!("{} records", self.pair.record_count());
            self.row("Resident memory, MB", resident as f64 / 1e6, None);
            self.row("Peak memory, MB", peak as f64 / 1e6, None);
        }

        let query = json!({"ids": [self.pair.source[0].id()]});
        let restart = async {
            self.server.kill_and_restart().await?;
            self.server.post("models/m/matches", query).await
        };
        let (restart_ms, _) = timed(restart).await?;
        self.row("First answer after a kill", restart_ms, None);
        Ok(self.rows)
    }

    async fn import(&mut self) -> Result<()> {
        self.server.import("a", &self.pair.file("a")).await?;
        let file = self.pair.file("b");
        let (ours_ms, ()) = timed(self.server.import("b", &file)).await?;
        let (copy_ms, ()) = timed(peers::copy(&self.server.socket_folder(), &file)).await?;
        self.row("Import of the target; COPY", ours_ms, Some(copy_ms));
        Ok(())
    }

    /// Returns the peer's time for one query.
    async fn matches(&mut self) -> Result<f64> {
        let queries = &self.pair.source[..self.settings.queries.min(self.pair.source.len())];
        let (mut times, mut firsts, mut accuracy) = (Vec::new(), Vec::new(), Accuracy::default());
        for query in queries {
            let request = json!({"ids": [query.id()], "method": self.settings.method});
            let (ms, answer) = timed(self.server.post("models/m/matches", request)).await?;
            times.push(ms);
            let answer: Matches = serde_json::from_slice(&answer)?;
            accuracy.add(self.pair.owners(query.id()), &answer);
            firsts.push(answer.results[0].ranking.candidates.first().map(|first| first.id.clone()));
        }
        println!("{accuracy}");
        firsts.truncate(self.settings.exhaustive);
        if !firsts.is_empty() {
            println!("as an exhaustive search: {:.3}", share_exact(&self.pair, &firsts)?);
        }

        let ids: Vec<&str> = queries.iter().take(100).map(|query| query.id()).collect();
        let batch = json!({"ids": ids, "method": self.settings.method});
        let (batch_ms, _) = timed(self.server.post("models/m/matches", batch)).await?;
        let (scan, count) = (PairScan::new(&self.pair.target), ids.len() as f64);
        let scan_ms =
            median(queries.iter().take(SAMPLES).map(|query| scan.time_ms(query)).collect());
        let mean_ms = times.iter().sum::<f64>() / times.len() as f64;
        self.row("One match, median; a pair scan", median(times), Some(scan_ms));
        self.row("One match, mean", mean_ms, Some(scan_ms));
        self.row("Each match of a batch", batch_ms / count, Some(scan_ms));
        Ok(scan_ms)
    }

    async fn lookups(&mut self) -> Result<()> {
        let mut times: [Vec<f64>; 4] = Default::default();
        let samples = SAMPLES.min(self.settings.queries);
        for (query, candidate) in self.pair.source.iter().zip(&self.pair.target).take(samples) {
            let (id, record) = (candidate.id(), candidate.records()[0]);
            let circle = json!({"lon": record.position.lon(), "lat": record.position.lat(), "radius_m": 500});
            let condition = json!({"start": record.time, "end": record.time.plus_ms(600_000), "circle": circle});
            let requests = [
                ("models/m/explanations", json!({"query": {"id": query.id()}, "candidate": id})),
                ("datasets/b/trajectories/fetch", json!({"ids": [id]})),
                ("datasets/b/trajectories/search", json!({"conditions": [condition]})),
                ("datasets/b/trajectories/contacts", json!({"id": id})),
            ];
            for (times, (path, request)) in times.iter_mut().zip(requests) {
                times.push(timed(self.server.post(path, request)).await?.0);
            }
        }
        for (name, times) in ["Explanation", "Fetch", "Search", "Contacts"].into_iter().zip(times) {
            self.row(name, median(times), None);
        }
        Ok(())
    }

    async fn linkage(&mut self, scan_ms: f64) -> Result<()> {
        let request = json!({"model": "m", "method": self.settings.method, "purpose": "benchmark"});
        let (ms, _) = timed(self.server.run_job("linkages/l", request)).await?;
        self.row("Linkage; a pair scan each", ms, Some(scan_ms * self.pair.source.len() as f64));

        let (mut links, mut right, mut path) = (0.0, 0.0, "linkages/l/links?limit=1000".to_owned());
        loop {
            let page: Value = serde_json::from_slice(&self.server.get(&path).await?)?;
            for link in page["items"].as_array().context("a page has items")? {
                let owners =
                    self.pair.owners(link["source_id"].as_str().context("a link has ids")?);
                links += 1.0;
                right += f64::from(owners.iter().any(|owner| link["target_id"] == **owner));
            }
            let Some(cursor) = page["next_cursor"].as_str() else { break };
            path = format!("linkages/l/links?limit=1000&cursor={cursor}");
        }
        let f1 = 2.0 * right / (links + self.pair.true_pair_count() as f64);
        println!("linkage precision {:.3}, F1 {f1:.3}", right / links);
        Ok(())
    }

    fn row(&mut self, work: &'static str, ours: f64, peer: Option<f64>) {
        self.rows.push(Row { work, ours, peer });
    }
}

async fn timed<T>(work: impl Future<Output = Result<T>>) -> Result<(f64, T)> {
    let start = Instant::now();
    let result = work.await?;
    Ok((start.elapsed().as_secs_f64() * 1000.0, result))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
