use rand::RngExt;

use super::clues::{Clues, DISCS, GAP_ROWS, Witness, disc_radius_m, row_gap_s};
use super::density::Density;
use super::kernel::{Example, Forecast, Kernel, Lens, Rarity};
use crate::index::sample::seeded_rng;
use crate::index::segments::Point;
use crate::trajectory::{Position, Time};

const METRES_PER_DEGREE: f64 = 111_195.0;

fn position([east_m, north_m]: [f64; 2]) -> Position {
    Position::new(east_m / METRES_PER_DEGREE, north_m / METRES_PER_DEGREE).unwrap()
}

fn point(second: i64, metres: [f64; 2]) -> Point {
    Point::new(Time::MIN.plus_ms(second * 1000), position(metres), None)
}

/// People are spread evenly over a disc of 10 km.
fn even_rarity() -> Rarity {
    std::array::from_fn(|disc| (10_000.0 / disc_radius_m(disc)).powi(2).max(1.0))
}

#[test]
fn a_forecast_equals_the_formula_of_the_manual() {
    let (rng, rarity, kernel) = (&mut seeded_rng(), even_rarity(), Kernel::vague());
    let (mut lens, mut clues) = (Lens::new(), Clues::new());
    lens.focus(&kernel, &rarity);
    for count in [1, 5, 16, 17, 100] {
        let mut anywhere = || [(); 2].map(|()| rng.random_range(-4000.0..4000.0));
        // Gaps of over an hour, so that no position is interpolated.
        let points = Vec::from_iter((0..count).map(|n| point(5000 * n, anywhere())));
        let (next, record) = (count / 3, point(5000 * (count / 3) - 1234, anywhere()));
        let mut plain = Forecast::default();
        for (n, clue) in (0..).zip(&points) {
            let segment = record.segment_to(clue);
            let row = (0..GAP_ROWS).find(|&row| (segment.gap_s as f32) < row_gap_s(row)).unwrap();
            let total = 0.5 + 200.0 * (-0.7 * row as f32).exp2();
            let weight = total / (if n < next { next - n } else { n - next + 1 } as f32).sqrt();
            let reaching = (0..DISCS).filter(|&disc| segment.distance_m < disc_radius_m(disc));
            plain.support += reaching.map(|disc| weight / DISCS as f32 * rarity[disc]).sum::<f32>();
            plain.weight += weight;
        }
        Witness::new(&points).testify(&record, &mut clues);
        let quick = lens.forecast(clues.columns());
        assert!((quick.ratio() / plain.ratio() - 1.0).abs() < 1e-4, "{quick:?}, {plain:?}");
    }
}

#[test]
fn a_fitted_kernel_recovers_how_far_two_sensors_differ() {
    for error_m in [30.0, 700.0] {
        let (rng, rarity, mut clues) = (&mut seeded_rng(), even_rarity(), Clues::new());
        let example = |_| {
            let record = point(0, [error_m * rng.random::<f64>().sqrt(), 0.0]);
            Witness::new(&[point(0, [0.0; 2])]).testify(&record, &mut clues);
            Example::new(rarity, Forecast::default(), &clues)
        };
        let mut lens = Lens::new();
        lens.focus(&Kernel::vague().fitted(&Vec::from_iter((0..2000).map(example))), &rarity);
        let ratio = |distance_m: f64| {
            let disc = (0..DISCS).find(|&disc| distance_m < f64::from(disc_radius_m(disc)));
            f64::from(lens.single(disc.unwrap(), 0).ratio())
        };
        let truth = (10_000.0 / error_m).powi(2);
        assert!((0.5..1.5).contains(&(ratio(error_m / 2.0) / truth)), "{error_m}");
        assert!(ratio(6.0 * error_m) < truth / 500.0, "{error_m}");
    }
}

#[test]
fn rarity_is_one_over_the_share_of_an_even_crowd_and_ends_at_a_shared_site() {
    let rng = &mut seeded_rng();
    let crowd = (0..40_000).map(|_| [position([(); 2].map(|()| rng.random_range(0.0..20_000.0)))]);
    let crowd = Vec::from_iter(crowd);
    let density = Density::count(&Vec::from_iter(crowd.iter().map(|at| &at[..])));
    // Disc 12 stands for a cell of 800 m.
    let rarity = density.rarity(position([10_000.0; 2]));
    assert!((0.4..2.5).contains(&(rarity[12] / (20_000.0f32 / 800.0).powi(2))), "{rarity:?}");

    let sites = Vec::from_iter((0..4000).map(|n| [position([f64::from(n % 4) * 7000.0, 300.0])]));
    let density = Density::count(&Vec::from_iter(sites.iter().map(|at| &at[..])));
    let finest = density.rarity(sites[1][0])[0];
    assert!((3.0..20.0).contains(&finest), "{finest}");
}
