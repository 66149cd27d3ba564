//! The default method. `docs/methods.md` has its formulas.
//!
//! [`weights`] gives the evidence about one pair, and [`search`] finds the candidates with the
//! most. The [`judge`] turns such a shortlist into probabilities, and an [`answer`] adds the
//! verdict. [`training`] learns all that differs from one pair of datasets to the next.

mod answer;
mod explanation;
mod judge;
mod report;
mod search;
mod training;
mod trial;
mod weights;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::answer::Answer;
pub use self::explanation::Explanation;
use self::judge::Yardstick;
pub use self::judge::{Judge, fitting::Cases};
pub use self::report::{EvidenceReport, ExpectedAccuracy};
use self::search::{Depth, Search};
use self::training::Doubt;
pub(super) use self::training::Training;
pub use self::trial::Figures;
use self::weights::scorer::Scorer;
use super::Offsets;
use crate::index::{Population, Track};

#[derive(Serialize, Deserialize)]
pub(super) struct Evidence {
    scorer: Scorer,
    pub offsets: Offsets,
    pub doubt: Option<Doubt>,
    /// Whether the source had records in the target's period.
    pub shares_time: bool,
    pub absent_share: f64,
    vmax_mps: f32,
    /// `None` without a source, or with too few trajectories.
    yardstick: Option<Yardstick>,
    /// The yardstick says nothing of a query with more records.
    most_usual_records: usize,
    expected: Option<ExpectedAccuracy>,
}

impl Evidence {
    /// Reads the answer to each query. `absent_share` replaces that of the source.
    pub fn answer<'a, T: Send>(
        &self,
        queries: &[Track],
        target: &'a Population,
        absent_share: Option<f64>,
        read: impl Fn(Answer<'a, '_>) -> T + Sync,
    ) -> Vec<T> {
        let absent_share = absent_share.unwrap_or(self.absent_share);
        let searches = Search::each(&self.scorer, queries, &self.offsets, target);
        let answer = |search: Search<'a, '_>| {
            let shortlist = search.shortlist(Depth::Full, &[]);
            read(Answer::new(self, &search, shortlist, absent_share))
        };
        searches.into_par_iter().map(answer).collect()
    }

    pub fn exhaustive_winner<'a>(&self, query: Track, target: &'a Population) -> Option<Track<'a>> {
        let search = Search::each(&self.scorer, &[query], &self.offsets, target).pop()?;
        let answer = Answer::new(self, &search, search.exhaustive(), self.absent_share);
        answer.listed(1).first().map(|first| first.track)
    }
}
