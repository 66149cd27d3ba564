//! Probabilities and verdicts keep their promises on data that the judge was not fitted to.

use super::*;
use crate::analysis::linkage::{LinkageSettings, Linker, Part};
use crate::simulate::world;

/// The judge is fitted to worlds that are numbered from 0.
const UNSEEN_WORLDS: std::ops::Range<u64> = 1_000_000..1_000_016;

fn partners<'a>(pair: &'a SimulatedPair, query: &str) -> Vec<&'a str> {
    pair.truth.iter().filter(|(id, _)| id == query).map(|(_, id)| id.as_str()).collect()
}

#[test]
fn unseen_worlds_get_honest_answers() {
    let (mut present, mut matches, mut wrong, mut cleared, mut held) = (0, 0, 0, 0, 0);
    let (mut surpluses, mut queries) = ([0.0; 10], 0.0);
    let (mut wrong_links, mut expected_wrong_links) = (0.0, 0.0);
    for seed in UNSEEN_WORLDS {
        let trained = Trained::new(world(seed));
        let Trained { pair, source, target, model } = &trained;
        let (mut first, mut partnered) = (0.0, 0.0);
        let sample = Vec::from_iter(source.tracks().into_iter().take(400));
        for (query, ranking) in sample.iter().zip(trained.rank_each(&sample, target, None)) {
            let (partners, best) = (partners(pair, query.id()), &ranking.candidates[0]);
            let (is_present, is_right) = (!partners.is_empty(), partners.contains(&&*best.id));
            let probability = best.probability.unwrap();
            surpluses[((probability * 10.0) as usize).min(9)] += probability - f64::from(is_right);
            (first, partnered) = (first + f64::from(is_right), partnered + f64::from(is_present));
            present += usize::from(is_present);
            matches += usize::from(ranking.verdict == Verdict::Match);
            wrong += usize::from(ranking.verdict == Verdict::Match && !is_right);
            cleared += usize::from(ranking.verdict == Verdict::NoMatch && is_present);
            queries += 1.0;
        }
        let [low, high] = model.report().evidence.expected_accuracy.unwrap().top1_interval;
        assert!(high - low <= 0.3);
        held += usize::from((low..=high).contains(&(first / partnered)));

        let settings = LinkageSettings::default();
        let linker = Linker::new(model, source, target, &settings).unwrap();
        let linkage = linker.decide(linker.score(Part::WHOLE, UNWATCHED).unwrap(), &[]);
        for link in linkage.pairs.iter().filter(|pair| pair.linked) {
            let [a, b] = [0, 1].map(|side| linkage.members[side][link.ends[side]].id.as_str());
            wrong_links += f64::from(!partners(pair, a).contains(&b));
        }
        expected_wrong_links += linkage.report.expected_wrong_links.unwrap();
    }
    assert!(5 * matches > present && 100 * wrong <= matches, "{wrong} of {matches} for {present}");
    assert!(100 * cleared <= 3 * present, "{cleared} of {present}");
    let calibration_error = surpluses.iter().map(|surplus| surplus.abs()).sum::<f64>() / queries;
    assert!(calibration_error <= 0.05, "{calibration_error}");
    assert!(
        wrong_links <= 2.0 * expected_wrong_links + 2.0,
        "{wrong_links}, {expected_wrong_links}"
    );
    // Some worlds have a dozen owners, whose share no interval of 0.3 can always hold.
    assert!(4 * held >= 3 * UNSEEN_WORLDS.count(), "{held}");
}

#[test]
fn outsiders_are_not_matched_and_precision_holds_in_a_tenfold_target() {
    let everyone = CitySettings {
        people: 3300,
        source_only_share: 0.0,
        target_only_share: 0.0,
        companion_share: 0.0,
        ..CitySettings::default()
    };
    let whole = city(&everyone);
    let part = |owners: &[(String, String)]| {
        let mut part = SimulatedPair { truth: owners.to_vec(), ..whole.clone() };
        part.source.retain(|card| owners.iter().any(|(id, _)| id == card.id()));
        part.target.retain(|phone| owners.iter().any(|(_, id)| id == phone.id()));
        part
    };
    let (insiders, outsiders) = whole.truth.split_at(whole.truth.len() - 400);
    let trained = Trained::new(part(&insiders[..insiders.len() / 10]));
    assert!(trained.model.report().evidence.absent_share < 0.1);
    let (grown, outsiders) =
        (population(&part(insiders).target), population(&part(outsiders).source));
    for target in [&trained.target, &grown] {
        let rankings = trained.rank_each(&outsiders.tracks(), target, Some(0.5));
        assert!(rankings.iter().filter(|ranking| ranking.verdict == Verdict::Match).count() <= 2);
    }
    let queries = trained.source.tracks();
    let named = queries.iter().zip(trained.rank_each(&queries, &grown, None));
    let named = named.filter(|(_, ranking)| ranking.verdict == Verdict::Match);
    let right =
        named.map(|(query, found)| partners(&whole, query.id()) == [&*found.candidates[0].id]);
    let right = Vec::from_iter(right);
    assert!(3 * right.len() > queries.len() && right.iter().filter(|&&right| !right).count() <= 1);
}

#[test]
fn a_source_that_outnumbers_the_target_is_mostly_absent_however_well_it_fits() {
    let mut pair = town(60, 0.0);
    let copy = |card: &Trajectory, n| {
        Trajectory::new(format!("{}-{n}", card.id()), card.records().to_vec())
    };
    pair.source = pair.source.iter().flat_map(|card| (0..8).map(move |n| copy(card, n))).collect();
    let absent_share = Trained::new(pair).model.report().evidence.absent_share;
    assert!(absent_share > 0.8, "{absent_share}");
}

#[test]
fn a_longer_list_starts_with_the_shorter_one() {
    for query in CITY.source.tracks().into_iter().take(40) {
        let [short, long] = [3, 100].map(|limit| {
            let settings = MatchSettings { limit, ..MatchSettings::default() };
            CITY.model.rank(query, &CITY.target, &settings).unwrap()
        });
        assert_eq!(short, Ranking::new(long.reason, long.candidates[..3].to_vec()));
        let ids: std::collections::BTreeSet<_> = long.candidates.iter().map(|c| &c.id).collect();
        assert_eq!(ids.len(), 100);
        assert!(long.candidates.is_sorted_by(|a, b| a.score >= b.score));
        assert!(long.candidates.iter().filter_map(|c| c.probability).sum::<f64>() <= 1.0);
    }
}

#[test]
fn a_query_that_the_target_cannot_have_seen_says_why() {
    let (query, _) = CITY.clearest();
    let reason = |edit: &dyn Fn(Record) -> Record| {
        CITY.rank(&edited(std::slice::from_ref(query), edit)[0], &CITY.target).reason
    };
    assert_eq!(reason(&|record| moved(record, 5.0)), Some(Reason::OutsideArea));
    let next_year =
        |r: Record| Record::new(r.time.plus_ms(364 * 86_400_000), moved(r, 0.1).position);
    assert_eq!(reason(&next_year), Some(Reason::OutsidePeriod));

    let elsewhere = |r: Record| Record::new(r.time.plus_ms(5000), moved(r, 0.2).position);
    let two_movers =
        query.clone().merged_with(edited(std::slice::from_ref(query), elsewhere).remove(0));
    let ranking = CITY.rank(&two_movers, &CITY.target);
    assert_eq!(ranking.reason, Some(Reason::ContradictsItself));
    assert!(ranking.candidates[0].probability.unwrap() <= 0.5);
}

#[test]
fn a_query_far_denser_than_the_source_gets_sound_odds() {
    let fixes = |r: &Record| {
        let record = moved(*r, 0.001);
        (0..60).map(move |n| Record::new(record.time.plus_ms(n * 1000), record.position))
    };
    for (_, owner) in CITY.matched().take(8) {
        let dense = Trajectory::new("q", owner.records().iter().flat_map(fixes).collect());
        assert_eq!(CITY.rank(&dense, &CITY.target).candidates[0].id, owner.id());
        let without = CITY.rank(&dense, &CITY.target.with_changes(&[], &[owner.id().to_owned()]));
        assert!(![Verdict::Match, Verdict::NoMatch].contains(&without.verdict), "{without:?}");
    }
}

/// Every boat lies still with 2 m of noise, 20 m from the next. Half of each side is missing.
#[test]
fn the_boat_next_door_is_not_matched() {
    let rng = &mut crate::index::sample::seeded_rng();
    let mut boat = |number: i64, side: i64| {
        let fix = |n: i64| {
            let [east, north] = [(); 2].map(|()| rand::RngExt::random_range(rng, -3e-5..3e-5));
            let berth = [number % 20, number / 20].map(|step| step as f64 * 18e-5);
            let position = Position::new(berth[0] + east, berth[1] + north).unwrap();
            Record::new(Time::MIN.plus_ms((2 * n + side) * 10_000), position)
        };
        Trajectory::new(format!("{number:03}"), (0..200).map(fix).collect())
    };
    let source = Vec::from_iter((0..160).filter(|n| n % 3 != 0).map(|n| boat(n, 0)));
    let target = Vec::from_iter((0..160).filter(|n| n % 3 != 1).map(|n| boat(n, 1)));
    let truth = (2..160).step_by(3).map(|n| (format!("{n:03}"), format!("{n:03}"))).collect();
    let tally = Trained::new(SimulatedPair { source, target, truth }).tally(Method::Evidence);
    assert_eq!((tally.first, tally.matches), (tally.partnered, tally.right_matches));
}
