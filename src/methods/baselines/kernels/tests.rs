use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use traj_dist_rs::distance::base::TrajectoryCalculator;
use traj_dist_rs::distance::distance_type::DistanceType::Euclidean;
use traj_dist_rs::distance::{self as peer};

use super::*;

type Line = Vec<[f64; 2]>;

const NO_CUTOFF: f64 = f64::INFINITY;

/// Walks on a coarse lattice, so that repeated points and ties are common.
fn line() -> impl Strategy<Value = Line> {
    let steps = |most| prop::collection::vec([-2i8..=2, -2i8..=2], 1..most);
    prop_oneof![steps(12), steps(150)].prop_map(|steps| {
        let walk = steps.into_iter().scan([0.0; 2], |at, step| {
            *at = [0, 1].map(|axis| at[axis] + f64::from(step[axis]));
            Some(*at)
        });
        walk.collect()
    })
}

fn measure(a: &Line, b: &Line, kernel: impl Fn(View<2>, View<2>) -> f64) -> f64 {
    let [a, b] = [a, b].map(|line| Points::new(line.iter().map(|&[x, y]| [x, 0.0, y])));
    kernel(a.view([0, 2]), b.view([0, 2]))
}

fn distance(p: [f64; 2], q: [f64; 2]) -> f64 {
    ((p[0] - q[0]).powi(2) + (p[1] - q[1]).powi(2)).sqrt()
}

/// The last cell of a table whose cells follow from the diagonal, upper and left neighbours.
fn table(
    a: &Line,
    b: &Line,
    border: impl Fn(usize) -> f64,
    cell: impl Fn(isize, f64, [f64; 3]) -> f64,
) -> f64 {
    let mut above: Vec<f64> = (0..=b.len()).map(&border).collect();
    for (i, &p) in a.iter().enumerate() {
        let mut row = vec![border(i + 1)];
        for (j, &q) in b.iter().enumerate() {
            let neighbours = [above[j], above[j + 1], row[j]];
            row.push(cell(j as isize - i as isize, distance(p, q), neighbours));
        }
        above = row;
    }
    above[b.len()]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn hausdorff_is_the_farthest_nearest_vertex(a in line(), b in line()) {
        let one_way = |from: &Line, to: &Line| {
            let nearest = |&p| to.iter().map(|&q| distance(p, q)).fold(f64::INFINITY, f64::min);
            from.iter().map(nearest).fold(0.0, f64::max)
        };
        let expected = one_way(&a, &b).max(one_way(&b, &a));
        prop_assert_eq!(measure(&a, &b, |a, b| hausdorff(a, b, NO_CUTOFF)), expected);
    }

    #[test]
    fn banded_dtw_equals_the_plain_table(a in line(), b in line(), band in 0..20u32) {
        let surplus = b.len() as isize - a.len() as isize;
        let allowed = surplus.min(0) - band as isize..=surplus.max(0) + band as isize;
        let border = |n| if n == 0 { 0.0 } else { f64::INFINITY };
        let expected = table(&a, &b, border, |ahead, cost, [diagonal, up, left]| {
            if allowed.contains(&ahead) { cost + diagonal.min(up).min(left) } else { f64::INFINITY }
        });
        prop_assert_eq!(measure(&a, &b, |a, b| dtw(a, b, Some(band), NO_CUTOFF)), expected);
    }

    #[test]
    fn edr_equals_the_plain_table(a in line(), b in line(), radius in 0.5..9.0) {
        let edits = table(&a, &b, |n| n as f64, |_, apart, [diagonal, up, left]| {
            (diagonal + f64::from(apart >= radius)).min(up.min(left) + 1.0)
        });
        let expected = edits / a.len().max(b.len()) as f64;
        prop_assert_eq!(measure(&a, &b, |a, b| edr(a, b, radius)), expected);
    }

    #[test]
    fn dtw_and_lcss_agree_with_traj_dist(a in line(), b in line(), radius in 0.5..9.0) {
        let pair = TrajectoryCalculator::new(&a, &b, Euclidean);
        let warped = measure(&a, &b, |a, b| dtw(a, b, None, NO_CUTOFF));
        prop_assert!((warped - peer::dtw::dtw(&pair, false).distance).abs() < 1e-9);
        let expected = peer::lcss::lcss(&pair, radius, false).distance;
        prop_assert_eq!(measure(&a, &b, |a, b| lcss(a, b, radius)), expected);
    }

    /// traj-dist skips the start of a sequence for free. A long shared start makes that useless.
    #[test]
    fn edr_agrees_with_traj_dist(a in line(), b in line(), radius in 0.5..9.0) {
        let longer = a.len().max(b.len());
        let start = (0..longer).map(|n| [1e4 + 100.0 * n as f64, 0.0]);
        let [long_a, long_b]: [Line; 2] =
            [&a, &b].map(|line| start.clone().chain(line.iter().copied()).collect());
        let pair = TrajectoryCalculator::new(&long_a, &long_b, Euclidean);
        let expected = 2.0 * peer::edr::edr(&pair, radius, false).distance;
        prop_assert!((measure(&a, &b, |a, b| edr(a, b, radius)) - expected).abs() < 1e-12);
    }

    /// Its SSPD is the mean of the two directions, and needs a segment on each side.
    #[test]
    fn p2t_agrees_with_traj_dist(a in line(), b in line()) {
        prop_assume!(a.len() > 1 && b.len() > 1);
        let both = measure(&a, &b, |a, b| p2t(a, b, NO_CUTOFF) + p2t(b, a, NO_CUTOFF));
        prop_assert!((both / 2.0 - peer::sspd::sspd(&a, &b, Euclidean)).abs() < 1e-9);
    }

    #[test]
    fn a_cutoff_changes_only_what_is_above_it(a in line(), b in line(), share in 0.0..1.0) {
        let kernels: [fn(View<2>, View<2>, f64) -> f64; 3] =
            [hausdorff, p2t, |a, b, cutoff| dtw(a, b, None, cutoff)];
        for kernel in kernels {
            let with = |cutoff| measure(&a, &b, |a, b| kernel(a, b, cutoff));
            let exact = with(NO_CUTOFF);
            prop_assert_eq!(with(exact), exact);
            prop_assert!(exact == 0.0 || with(share * exact) > share * exact);
        }
    }
}

#[test]
fn p2t_to_a_single_point_is_the_mean_distance() {
    let (query, point) = (vec![[3.0, 4.0], [0.0, 1.0]], vec![[0.0, 0.0]]);
    assert_eq!(measure(&query, &point, |a, b| p2t(a, b, NO_CUTOFF)), 3.0);
}
