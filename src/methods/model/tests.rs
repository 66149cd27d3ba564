//! The model as a whole, on simulated data whose truth is known.

mod honesty;
mod offsets;

use std::sync::LazyLock;

use super::*;
use crate::index::{Index, UNWATCHED};
use crate::methods::{Method, Reason, Verdict, WarningCode};
use crate::simulate::{AirspaceSettings, CitySettings, SimulatedPair, airspace, city};
use crate::trajectory::{Position, Record, Time, Trajectory};

struct Trained {
    pair: SimulatedPair,
    source: Population,
    target: Population,
    model: Model,
}

/// Counts over every query of the source.
#[derive(Debug, Default)]
struct Tally {
    partnered: f64,
    first: f64,
    matches: f64,
    right_matches: f64,
    forecast: f64,
}

impl Trained {
    fn new(pair: SimulatedPair) -> Self {
        let (source, target) = (population(&pair.source), population(&pair.target));
        let model = train(Some(&source), &target, &[]);
        Self { pair, source, target, model }
    }

    fn rank(&self, query: &Trajectory, target: &Population) -> Ranking {
        let query = Index::from_iter([query]);
        self.model.rank(query.track(0), target, &MatchSettings::default()).unwrap()
    }

    fn rank_each(
        &self,
        queries: &[Track],
        target: &Population,
        absent_share: Option<f64>,
    ) -> Vec<Ranking> {
        let settings = MatchSettings { absent_share, ..MatchSettings::default() };
        let pass = |queries| self.model.rank_each(queries, target, &settings).unwrap();
        queries.chunks(target.queries_per_pass()).flat_map(pass).collect()
    }

    fn tally(&self, method: Method) -> Tally {
        let mut tally = Tally::default();
        for query in self.source.tracks() {
            let settings = MatchSettings { method, ..MatchSettings::default() };
            let ranking = self.model.rank(query, &self.target, &settings).unwrap();
            let owners = || self.pair.truth.iter().filter(|(id, _)| id == query.id());
            let best = ranking.candidates.first();
            let right = best.is_some_and(|best| owners().any(|(_, owner)| *owner == best.id));
            tally.partnered += f64::from(owners().count() > 0);
            tally.first += f64::from(right);
            tally.matches += f64::from(ranking.verdict == Verdict::Match);
            tally.right_matches += f64::from(right && ranking.verdict == Verdict::Match);
            tally.forecast += best.and_then(|best| best.probability).unwrap_or(0.0);
        }
        tally
    }

    /// Of the first queries, those with a `match`, and their owners.
    fn matched(&self) -> impl Iterator<Item = (&Trajectory, &Trajectory)> {
        self.pair.source.iter().take(60).filter_map(|query| {
            let ranking = self.rank(query, &self.target);
            let first = self.pair.target.iter().find(|t| t.id() == ranking.candidates[0].id)?;
            (ranking.verdict == Verdict::Match).then_some((query, first))
        })
    }

    /// The query that is matched most surely, and its owner.
    fn clearest(&self) -> (&Trajectory, &Trajectory) {
        let ranked =
            self.pair.source.iter().take(60).map(|query| (query, self.rank(query, &self.target)));
        let sureness = |ranking: &Ranking| ranking.candidates[0].probability.unwrap();
        let (query, ranking) =
            ranked.max_by(|a, b| sureness(&a.1).total_cmp(&sureness(&b.1))).unwrap();
        assert_eq!(ranking.verdict, Verdict::Match);
        (query, self.pair.target.iter().find(|t| t.id() == ranking.candidates[0].id).unwrap())
    }

    fn warning_codes(&self) -> Vec<WarningCode> {
        self.model.report().warnings.iter().map(|warning| warning.code).collect()
    }
}

static CITY: LazyLock<Trained> = LazyLock::new(|| Trained::new(town(600, 420.0)));

fn town(people: usize, clock_offset_s: f64) -> SimulatedPair {
    city(&CitySettings { people, clock_offset_s, ..CitySettings::default() })
}

fn population(trajectories: &[Trajectory]) -> Population {
    Index::from_iter(trajectories).into()
}

fn train(source: Option<&Population>, target: &Population, known: &[(String, String)]) -> Model {
    Model::train(source, target, &ModelSettings::default(), known, UNWATCHED).unwrap()
}

fn edited(trajectories: &[Trajectory], edit: impl Fn(Record) -> Record) -> Vec<Trajectory> {
    let edit =
        |t: &Trajectory| Trajectory::new(t.id(), t.records().iter().map(|&r| edit(r)).collect());
    trajectories.iter().map(edit).collect()
}

fn moved(record: Record, east: f64) -> Record {
    let position = Position::new(record.position.lon() + east, record.position.lat());
    Record::new(record.time, position.unwrap())
}

#[test]
fn commuters_are_ranked_first_with_honest_probabilities() {
    let tally = CITY.tally(Method::Evidence);
    assert!(tally.first / tally.partnered > 0.93, "{tally:?}");
    assert!(tally.right_matches / tally.matches >= 0.99, "{tally:?}");
    assert!(tally.right_matches / tally.partnered > 0.5, "{tally:?}");
    assert!((tally.forecast - tally.first).abs() < 0.05 * CITY.source.len() as f64, "{tally:?}");

    let report = CITY.model.report();
    let absent = 1.0 - tally.partnered / CITY.source.len() as f64;
    assert!((report.evidence.absent_share - absent).abs() < 0.08, "{absent}");
    assert!(report.offsets.clock_offset_s.abs_diff(420) < 90, "{}", report.offsets.clock_offset_s);
    assert_eq!(CITY.warning_codes(), [WarningCode::ClockOffset]);
}

#[test]
fn the_papers_classifiers_beat_chance_and_trail_evidence() {
    let evidence = CITY.tally(Method::Evidence);
    for method in [Method::NaiveBayes, Method::AlphaFilter] {
        let tally = CITY.tally(method);
        let chance = tally.partnered / CITY.target.len() as f64;
        assert!(
            tally.first > 20.0 * chance && tally.first < evidence.first,
            "{method:?}: {tally:?}"
        );
    }
}

#[test]
fn an_absent_owner_is_not_matched_and_is_cleared_unless_a_look_alike_is_there() {
    let without_owner = CITY.matched().map(|(query, owner)| {
        CITY.rank(query, &CITY.target.with_changes(&[], &[owner.id().to_owned()])).verdict
    });
    let verdicts = Vec::from_iter(without_owner);
    let cleared = verdicts.iter().filter(|&&verdict| verdict == Verdict::NoMatch).count();
    assert!(!verdicts.contains(&Verdict::Match) && 2 * cleared > verdicts.len(), "{verdicts:?}");
}

#[test]
fn two_who_travel_together_are_ambiguous() {
    let (query, owner) = CITY.clearest();
    let most: Vec<Record> = owner.records().iter().copied().skip(3).collect();
    let with_companion = CITY.target.with_changes(&[Trajectory::new("companion", most)], &[]);
    assert_eq!(CITY.rank(query, &with_companion).verdict, Verdict::Ambiguous);
}

#[test]
fn a_query_from_another_year_does_not_rule_its_owner_out() {
    let next_year =
        |record: Record| Record::new(record.time.plus_ms(364 * 86_400_000), record.position);
    for query in edited(&CITY.pair.source[..40], next_year) {
        assert_ne!(CITY.rank(&query, &CITY.target).verdict, Verdict::NoMatch);
    }
}

#[test]
fn one_record_is_not_enough() {
    let (_, owner) = CITY.clearest();
    let ranking = CITY.rank(&Trajectory::new("q", owner.records()[..1].to_vec()), &CITY.target);
    assert_eq!(ranking.reason, Some(Reason::TooFewRecords));
    assert!(ranking.candidates[0].probability.unwrap() <= 0.5);
}

#[test]
fn one_wild_fix_does_not_veto_a_match_and_is_explained() {
    let (query, owner) = CITY.clearest();
    let mut wild = moved(owner.records()[owner.records().len() / 2], 3.0);
    wild.time = wild.time.plus_ms(-400_000);
    let query = query.clone().merged_with(Trajectory::new("", vec![wild]));
    let ranking = CITY.rank(&query, &CITY.target);
    assert_eq!((ranking.verdict, &*ranking.candidates[0].id), (Verdict::Match, owner.id()));

    let (query, owner) = (Index::from_iter([query]), CITY.target.find(owner.id()).unwrap());
    let explanation = CITY.model.explain(query.track(0), owner, &CITY.target, None).unwrap();
    let worst = &explanation.impossible_journeys[0];
    assert!([worst.from.lon, worst.to.lon].contains(&wild.position.lon()));
    assert!((worst.speed_kmh.unwrap() - 3.6 * worst.distance_m / worst.gap_s).abs() < 1e-6);
}

#[test]
fn an_explanation_adds_up_to_the_odds_of_its_probability() {
    let (query, _) = CITY.clearest();
    let ranking = CITY.rank(query, &CITY.target);
    let query = CITY.source.find(query.id()).unwrap();
    for (place, candidate) in ranking.candidates.iter().enumerate() {
        let track = CITY.target.find(&candidate.id).unwrap();
        let explanation = CITY.model.explain(query, track, &CITY.target, None).unwrap();
        let sum: f64 = explanation.parts.iter().map(|part| part.weight_bits).sum();
        assert!((sum - candidate.score).abs() < 1e-9);
        assert_eq!((explanation.score, explanation.rank), (candidate.score, Some(place + 1)));
        assert_eq!(Some(explanation.probability), candidate.probability);
        assert!((explanation.probability * (1.0 + (-sum).exp2()) - 1.0).abs() < 1e-9);
        assert!(explanation.meetings.iter().all(|meeting| meeting.weight_bits > 0.0
            && meeting.speed_kmh.is_none_or(|kmh| kmh <= 1.01 * explanation.vmax_kmh)));
        assert!(explanation.impossible_journeys.iter().all(|journey| journey.weight_bits < 0.0));
        assert_eq!(explanation.lead_bits.unwrap() > 0.0, place == 0);
        assert_eq!(explanation.merged.len(), query.record_count() + track.record_count());
        assert!(explanation.merged.is_sorted_by_key(|sighting| sighting.time));
    }
}

#[test]
fn answers_are_the_same_from_an_overlay_and_after_storage() {
    let (old, new) = CITY.pair.target.split_at(200);
    let stale = edited(&new[..50], |record| moved(record, 0.01));
    let grown = population(&[old, &stale].concat()).with_changes(new, &[]);
    let stored = Model::from_bytes(&CITY.model.to_bytes()).unwrap();
    for query in CITY.source.tracks().into_iter().take(30) {
        for method in [Method::Evidence, Method::NaiveBayes, Method::AlphaFilter] {
            let settings = MatchSettings { method, ..MatchSettings::default() };
            assert_eq!(
                stored.rank(query, &grown, &settings),
                CITY.model.rank(query, &CITY.target, &settings)
            );
        }
    }
}

#[test]
fn a_model_of_another_format_is_told_from_a_damaged_one() {
    let error = |bytes: &[u8]| Model::from_bytes(bytes).err().unwrap();
    assert!(matches!(error(br#"{"report": {}}"#), StoredModelError::OtherFormat(1)));
    assert!(matches!(error(br#"{"format": 99}"#), StoredModelError::OtherFormat(99)));
    assert!(matches!(error(&CITY.model.to_bytes()[..999]), StoredModelError::Damaged(_)));
}

#[test]
fn the_search_finds_whom_scoring_everyone_finds() {
    let partnered = CITY.pair.truth.iter().take(100).map(|(id, _)| CITY.source.find(id).unwrap());
    let same = partnered.filter(|&query| {
        let ranking = CITY.model.rank(query, &CITY.target, &MatchSettings::default()).unwrap();
        CITY.model.exhaustive_winner(query, &CITY.target).unwrap().id() == ranking.candidates[0].id
    });
    assert!(same.count() >= 99);
}

#[test]
fn queries_that_share_a_pass_rank_as_each_does_alone() {
    let queries = &CITY.source.tracks()[..20];
    for method in [Method::Evidence, Method::NaiveBayes, Method::Hausdorff] {
        let settings = MatchSettings { method, ..MatchSettings::default() };
        let alone = queries.iter().map(|&query| CITY.model.rank(query, &CITY.target, &settings));
        assert_eq!(CITY.model.rank_each(queries, &CITY.target, &settings), alone.collect());
    }
}

#[test]
fn training_does_not_depend_on_threads_or_order() {
    let mut pair = town(120, 0.0);
    let first = train(Some(&population(&pair.source)), &population(&pair.target), &[]);
    pair.source.reverse();
    pair.target.reverse();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    let second =
        pool.install(|| train(Some(&population(&pair.source)), &population(&pair.target), &[]));
    assert!(first.to_bytes() == second.to_bytes());
    assert_eq!(first.offsets().clock_offset_s, 0);
}

#[test]
fn shared_places_link_datasets_that_share_no_time() {
    let mut pair = town(300, 0.0);
    let next_month =
        |record: Record| Record::new(record.time.plus_ms(28 * 86_400_000), record.position);
    pair.target = edited(&pair.target, next_month);
    let trained = Trained::new(pair);
    let tally = trained.tally(Method::Evidence);
    assert!(tally.first / tally.partnered > 0.7, "{tally:?}");
    assert_eq!(trained.warning_codes(), [WarningCode::NoSharedTime]);
}

#[test]
fn known_pairs_improve_a_model_that_has_little_to_go_on() {
    let settings = CitySettings {
        people: 1500,
        days: 1,
        phone_records_per_day: 4.0,
        ..CitySettings::default()
    };
    let mut trained = Trained::new(city(&settings));
    let (known, held_out) = trained.pair.truth.split_at(trained.pair.truth.len() / 2);
    let taught = train(Some(&trained.source), &trained.target, known);
    assert_eq!(taught.report().known_pairs, known.len());

    trained.pair.truth = held_out.to_vec();
    let before = trained.tally(Method::Evidence).first;
    trained.model = taught;
    let after = trained.tally(Method::Evidence).first;
    assert!(after > before, "{before} then {after}");
}

#[test]
fn a_model_without_a_source_serves_sparse_and_dense_queries() {
    let model = train(None, &CITY.target, &[]);
    let busiest = CITY.pair.target.iter().max_by_key(|t| t.records().len()).unwrap();
    let later =
        |record: &Record, ms| Record::new(record.time.plus_ms(ms), moved(*record, 0.001).position);
    let sparse =
        busiest.records().iter().step_by(busiest.records().len() / 8).map(|r| later(r, 60_000));
    let dense = busiest.records().iter().flat_map(|r| (1..40).map(move |n| later(r, n * 2000)));
    for records in [sparse.collect(), dense.collect()] {
        let query = Index::from_iter([Trajectory::new("q", records)]);
        let ranking = model.rank(query.track(0), &CITY.target, &MatchSettings::default()).unwrap();
        assert_eq!(ranking.candidates[0].id, busiest.id());
    }
}

#[test]
fn one_very_long_trajectory_does_not_spoil_the_model() {
    let mut pair = town(200, 0.0);
    let first = pair.target[0].records()[0];
    for (side, trajectories) in (0..).zip([&mut pair.source, &mut pair.target]) {
        let record = |n: i64| {
            let time = first.time.plus_ms(n * 4000 + side * 2000);
            moved(Record::new(time, first.position), 0.03 * (n as f64 / 100.0).sin())
        };
        trajectories.push(Trajectory::new("vehicle", (0..120_000).map(record).collect()));
    }
    pair.truth.push(("vehicle".into(), "vehicle".into()));
    let trained = Trained::new(pair);
    let tally = trained.tally(Method::Evidence);
    assert!(tally.first / tally.partnered > 0.93, "{tally:?}");
    assert!(tally.right_matches / tally.matches >= 0.99, "{tally:?}");
    let ranking = trained.rank(trained.pair.source.last().unwrap(), &trained.target);
    assert_eq!((ranking.verdict, &*ranking.candidates[0].id), (Verdict::Match, "vehicle"));
}

#[test]
fn small_datasets_get_no_wrong_match() {
    for seed in 0..6 {
        let settings = CitySettings {
            people: 4 + 4 * seed,
            seed: seed as u64,
            companion_share: 0.0,
            ..CitySettings::default()
        };
        let tally = Trained::new(city(&settings)).tally(Method::Evidence);
        assert_eq!(tally.matches, tally.right_matches, "{settings:?}");
        assert!(tally.first >= tally.partnered - 1.0, "{settings:?}: {tally:?}");
    }
}

#[test]
fn swapped_coordinates_and_other_cities_are_named_and_match_nobody() {
    let mut pair = airspace(&AirspaceSettings { flights: 20, ..AirspaceSettings::default() });
    let swapped =
        |r: Record| Record::new(r.time, Position::new(r.position.lat(), r.position.lon()).unwrap());
    let cases = [
        (edited(&pair.target, swapped), WarningCode::SwappedCoordinates),
        (edited(&pair.target, |record| moved(record, 90.0)), WarningCode::NoSharedArea),
    ];
    for (target, code) in cases {
        pair.target = target;
        let trained = Trained::new(pair.clone());
        assert_eq!(trained.warning_codes(), [code]);
        let ranking = trained.rank(&pair.source[0], &trained.target);
        assert_eq!(ranking, Ranking::empty(Reason::OutsideArea));
    }
}

#[test]
fn an_id_with_two_movers_is_flagged() {
    let mut pair = town(60, 0.0);
    let elsewhere =
        |record: Record| Record::new(record.time.plus_ms(5000), moved(record, 0.2).position);
    pair.target[7] =
        pair.target[7].clone().merged_with(edited(&pair.target[7..8], elsewhere).remove(0));
    let trained = Trained::new(pair);
    assert_eq!(trained.model.contradicting_ids(&trained.target), [trained.pair.target[7].id()]);
    assert_eq!(trained.warning_codes(), [WarningCode::ContradictingIds]);
}

#[test]
fn a_single_record_on_each_side_trains_and_says_why_it_cannot_answer() {
    let record = Record::new(Time::MIN, Position::new(180.0, 90.0).unwrap());
    let lone = vec![Trajectory::new("a", vec![record])];
    let trained = Trained::new(SimulatedPair { source: lone.clone(), target: lone, truth: vec![] });
    assert!(trained.warning_codes().contains(&WarningCode::TooFewRecords));
    let ranking = trained.rank(&trained.pair.source[0], &trained.target);
    assert_eq!(ranking.verdict, Verdict::InsufficientEvidence);
}

#[test]
fn flights_link_when_half_received_and_not_when_trailing_or_stacked() {
    let settings = AirspaceSettings {
        trailing_share: 0.4,
        half_received_share: 0.5,
        fragmented_share: 0.0,
        target_only_share: 0.2,
        source_only_share: 0.2,
        ..AirspaceSettings::default()
    };
    let mut pair = airspace(&settings);
    let with_callsigns = Trained::new(pair.clone());
    assert_eq!(with_callsigns.model.report().evidence.attributes[0].name, "callsign");

    pair.target = edited(&pair.target, |record| record);
    let trained = Trained::new(pair);
    assert_eq!(trained.model.offsets().clock_offset_s, settings.clock_offset_s as i32);
    let tally = trained.tally(Method::Evidence);
    assert_eq!(tally.matches, tally.right_matches);
    assert!(tally.right_matches / tally.partnered > 0.95, "{tally:?}");
}

#[test]
fn settings_out_of_range_and_cancellation_stop_training() {
    let settings = ModelSettings { vmax_kmh: Some(0.0), ..ModelSettings::default() };
    let refused = Model::train(None, &CITY.target, &settings, &[], UNWATCHED).err().unwrap();
    assert_eq!(refused.to_string(), "vmax_kmh is 0; expected 1 to 50000");
    let cancelled =
        Model::train(None, &CITY.target, &ModelSettings::default(), &[], &|_| Err(Cancelled));
    assert_eq!(cancelled.err(), Some(TrainError::Cancelled(Cancelled)));
}
