//! Links two whole datasets, and fuses what it linked.
//!
//! A [`Linker`] scores the source's trajectories in parts, which any machine may take in any
//! order. It then decides all pairs together: a trajectory gets one partner, several that do not
//! overlap in time, or none.
//!
//! ```
//! use trajlink::analysis::linkage::{LinkageSettings, Linker, Part};
//! use trajlink::index::{Index, Population, UNWATCHED};
//! use trajlink::methods::{Model, ModelSettings};
//! use trajlink::simulate::{AirspaceSettings, airspace};
//!
//! let pair = airspace(&AirspaceSettings { flights: 60, ..AirspaceSettings::default() });
//! let [radar, adsb] = [pair.source, pair.target].map(|s| Population::from(Index::from_iter(s)));
//! let model = Model::train(Some(&radar), &adsb, &ModelSettings::default(), &[], UNWATCHED)?;
//! let settings = LinkageSettings::default();
//! let linker = Linker::new(&model, &radar, &adsb, &settings)?;
//! let linkage = linker.decide(linker.score(Part::WHOLE, UNWATCHED)?, &[]);
//! assert!(linkage.report.source.matched_share > 0.5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assignment;
mod competition;
mod contest;
mod decide;
mod estimate;
mod fuse;
mod graph;
mod join;
mod linker;
mod margins;
mod outcome;
mod report;
mod resolve;
mod settings;
mod span;

#[cfg(test)]
mod tests;

pub use estimate::{BusiestPlace, Estimate};
pub use fuse::{Fusion, Group, ORIGIN_DATASET, ORIGIN_ID};
pub use join::JoinAgreement;
pub use linker::{Linker, Part, ScoredPair};
pub use outcome::{Decision, Linkage, Member, Pair, Reason};
pub use report::{LinkageReport, SideReport};
pub use settings::LinkageSettings;
pub use span::Span;

fn logistic(ln_odds: f64) -> f64 {
    1.0 / (1.0 + (-ln_odds).exp())
}
