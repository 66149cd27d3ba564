//! A query's candidates with their probabilities, and why there is no `match` if there is none.

use std::f64::consts::LN_2;

use super::Evidence;
use super::judge::{Judge, Likelihoods, Panel, Posterior};
use super::search::Search;
use super::weights::path::{Path, evenly};
use super::weights::scorer::Scored;
use crate::index::motion::contradicts_itself;
use crate::index::sample::share;
use crate::index::segments::{Point, points};
use crate::index::{Population, Track};
use crate::methods::ranking::MATCH_PROBABILITY;
use crate::methods::{Candidate, Contender, Reason};

/// `no_match` needs a shortlist that a present owner gives at most this often beside an absent
/// one, and a probability of at least this that the owner is absent.
const CLEARING_RATIO: f64 = 0.07;
const CLEARING_PROBABILITY: f64 = 0.8;
/// With a lower probability for the finalists together, there is nobody worth a look.
const LEAST_AMBIGUOUS: f64 = 0.5;
/// A query that is no sound trajectory gets at most this probability.
const FLAWED_CEILING: f64 = 0.5;

pub struct Answer<'a, 'b> {
    pub search: &'b Search<'a, 'b>,
    /// By score. The judge saw the first few.
    shortlist: Vec<Scored<'a>>,
    pub posterior: Posterior,
    /// Every probability is multiplied by this.
    pub ceiling: f64,
    /// `None` for a `match`.
    pub reason: Option<Reason>,
}

/// A candidate in its place.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub track: Track<'a>,
    /// Before the ceiling.
    pub chance: f64,
    /// One less the chance, which keeps its digits however sure the chance is.
    pub doubt: f64,
}

impl<'a, 'b> Answer<'a, 'b> {
    pub(super) fn new(
        evidence: &Evidence,
        search: &'b Search<'a, 'b>,
        shortlist: Vec<Scored<'a>>,
        absent_share: f64,
    ) -> Self {
        let (query, target) = (&search.query, search.target);
        let (flaw, outside) =
            (evidence.flaw(&query.path.points), evidence.outside(&query.path, target));
        let is_usual = outside.is_none() && query.path.len() <= evidence.most_usual_records;
        let yardstick = evidence.yardstick.as_ref().filter(|_| is_usual);
        let panel = Panel::new(query, &shortlist, target.len());
        let likelihoods = Judge::fitted().weigh(&panel, yardstick);
        let posterior = likelihoods.posterior(absent_share);
        let reason = match reason(&likelihoods, &posterior) {
            _ if flaw.is_some() => flaw,
            Some(Reason::OwnerAbsent | Reason::WeakEvidence) if outside.is_some() => outside,
            _ if evidence.doubt.is_some() => Some(Reason::OffsetInDoubt),
            // What a partner would score is known only for queries like the source's.
            Some(Reason::OwnerAbsent) if !is_usual => Some(Reason::WeakEvidence),
            reason => reason,
        };
        Self { search, shortlist, posterior, ceiling: evidence.ceiling_given(flaw), reason }
    }

    /// The first `limit` candidates. A longer list starts with the same ones.
    pub fn listed(&self, limit: usize) -> Vec<Listed<'a>> {
        let Posterior { finalists, unlisted, absent } = &self.posterior;
        let finalist = |(place, scored): (usize, &Scored<'a>)| {
            let others = finalists[..place].iter().chain(&finalists[place + 1..]).sum::<f64>();
            Listed {
                track: scored.track,
                chance: finalists[place],
                doubt: others + unlisted + absent,
            }
        };
        let mut listed =
            Vec::from_iter(self.shortlist[..finalists.len()].iter().enumerate().map(finalist));
        listed.sort_by(|a, b| b.odds().total_cmp(&a.odds()).then(a.track.id().cmp(b.track.id())));
        let mut rest = Vec::from_iter(self.shortlist[finalists.len()..].iter().map(|s| s.track));
        if limit > self.shortlist.len() {
            // The shortlist is the best of the first pass, so these follow it.
            rest.extend(&self.search.promising(limit)[self.shortlist.len()..]);
        }
        listed.extend((0..).zip(rest).map(|(place, track)| self.beyond_finalists(track, place)));
        listed.truncate(limit);
        listed
    }

    /// The judge gives one probability to all who are not finalists. They get ever smaller parts
    /// of it, which add up to no more, and none gets more than a finalist.
    pub fn beyond_finalists(&self, track: Track<'a>, place: usize) -> Listed<'a> {
        let (finalists, rank) = (&self.posterior.finalists, (place + 1) as f64);
        let last = finalists.iter().copied().fold(1.0, f64::min);
        let first = (self.posterior.unlisted / (finalists.len() + 1) as f64).min(last / 2.0);
        let fall =
            |rank: f64| (finalists.len() as f64 + rank - 1.0) * (finalists.len() as f64 + rank);
        let chance = first * fall(1.0) / fall(rank);
        Listed { track, chance, doubt: 1.0 - chance }
    }

    pub fn probability(&self, listed: &Listed) -> f64 {
        self.ceiling * listed.chance
    }

    /// Log2 of the odds of the probability.
    pub fn weight_bits(&self, listed: &Listed) -> f64 {
        (self.probability(listed) / (1.0 - self.ceiling + self.ceiling * listed.doubt)).ln() / LN_2
    }

    pub fn candidates(&self, limit: usize) -> Vec<Candidate> {
        let candidate = |listed: &Listed| Candidate {
            id: listed.track.id().to_owned(),
            score: self.weight_bits(listed),
            probability: Some(self.probability(listed)),
            accepted: None,
        };
        self.listed(limit).iter().map(candidate).collect()
    }

    pub fn contenders(&self) -> Vec<Contender<'a>> {
        let not_listed = self.posterior.absent + self.posterior.unlisted;
        let contender = |listed: &Listed<'a>| Contender {
            track: listed.track,
            score: self.weight_bits(listed),
            ln_odds: Some((listed.chance / not_listed).ln()),
        };
        self.listed(self.posterior.finalists.len()).iter().map(contender).collect()
    }
}

impl Listed<'_> {
    fn odds(&self) -> f64 {
        self.chance / self.doubt
    }
}

/// What the probabilities alone say against a `match`.
pub fn reason(likelihoods: &Likelihoods, posterior: &Posterior) -> Option<Reason> {
    let probabilities = posterior.descending();
    let [first, second] = [0, 1].map(|place| probabilities.get(place).copied().unwrap_or(0.0));
    if first >= MATCH_PROBABILITY {
        None
    } else if likelihoods.presence() <= CLEARING_RATIO && posterior.absent >= CLEARING_PROBABILITY {
        Some(Reason::OwnerAbsent)
    } else if probabilities.iter().sum::<f64>() < LEAST_AMBIGUOUS {
        Some(Reason::WeakEvidence)
    } else if second >= first / 10.0 {
        Some(Reason::CloseRival)
    } else {
        Some(Reason::NotSureEnough)
    }
}

impl Evidence {
    /// The most that any probability for this query may be.
    pub fn ceiling(&self, query: Track) -> f64 {
        self.ceiling_given(self.flaw(&points(query)))
    }

    fn ceiling_given(&self, flaw: Option<Reason>) -> f64 {
        flaw.map_or(1.0, |_| FLAWED_CEILING) * self.doubt.map_or(1.0, |doubt| doubt.confidence)
    }

    /// What keeps a query from being matched to anyone.
    fn flaw(&self, query: &[Point]) -> Option<Reason> {
        match query {
            // One record is a place and a time, which any number of people may share.
            [_] => Some(Reason::TooFewRecords),
            _ => contradicts_itself(query, self.vmax_mps).then_some(Reason::ContradictsItself),
        }
    }

    /// Why the target would hardly have seen the owner during the query.
    fn outside(&self, query: &Path, target: &Population) -> Option<Reason> {
        const SAMPLED: usize = 9;
        let mostly =
            |holds: &dyn Fn(usize) -> bool| share(evenly(query.len(), SAMPLED).map(holds)) >= 0.5;
        let period = target.period();
        if !mostly(&|row| target.covers(query.positions[row])) {
            return Some(Reason::OutsideArea);
        }
        let in_period = mostly(&|row| period.contains(&query.points[row].second));
        (self.shares_time && !in_period).then_some(Reason::OutsidePeriod)
    }
}
