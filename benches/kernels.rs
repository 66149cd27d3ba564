//! Times the distance kernels beside traj-dist-rs, on one core: `cargo bench --bench kernels`.

use std::hint::black_box;
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use traj_dist_rs::distance::base::TrajectoryCalculator;
use traj_dist_rs::distance::distance_type::DistanceType::Euclidean;
use traj_dist_rs::distance::{self as peer};
use trajlink::methods::baselines::kernels::{Points, dtw, edr, hausdorff, lcss, p2t};

const RUNS: usize = 15;
const RADIUS: f64 = 2.0;
const NO_CUTOFF: f64 = f64::INFINITY;

fn main() {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    println!("{:<10}{:>7}{:>12}{:>12}", "kernel", "points", "ours, µs", "peer, µs");
    for (count, repeats) in [(100, 50), (1000, 1)] {
        let [x, y]: [Vec<[f64; 2]>; 2] = [(); 2].map(|()| {
            let mut at = [0.0; 2];
            let step = |_| {
                at = at.map(|axis| axis + rng.random_range(-1.0..1.0));
                at
            };
            (0..count).map(step).collect()
        });
        let points = [&x, &y].map(|walk| Points::new(walk.iter().map(|&[x, y]| [x, y, 0.0])));
        let [a, b] = points.each_ref().map(|points| points.view([0, 1]));
        let pair = TrajectoryCalculator::new(&x, &y, Euclidean);

        let time = |kernel: &dyn Fn() -> f64| {
            let run = |_| {
                let start = Instant::now();
                for _ in 0..repeats {
                    black_box(black_box(kernel)());
                }
                start.elapsed().as_secs_f64() * 1e6 / f64::from(repeats)
            };
            (0..RUNS).map(run).fold(f64::INFINITY, f64::min)
        };
        let row = |name, ours: &dyn Fn() -> f64, theirs: f64| {
            println!("{name:<10}{count:>7}{:>12.1}{theirs:>12.1}", time(ours));
        };
        row("dtw", &|| dtw(a, b, None, NO_CUTOFF), time(&|| peer::dtw::dtw(&pair, false).distance));
        row(
            "lcss",
            &|| lcss(a, b, RADIUS),
            time(&|| peer::lcss::lcss(&pair, RADIUS, false).distance),
        );
        row("edr", &|| edr(a, b, RADIUS), time(&|| peer::edr::edr(&pair, RADIUS, false).distance));
        // SSPD is p2t in both directions.
        row("p2t", &|| p2t(a, b, NO_CUTOFF), time(&|| peer::sspd::sspd(&x, &y, Euclidean)) / 2.0);
        // The peer's Hausdorff distance is to segments, so it is not the same work.
        row("hausdorff", &|| hausdorff(a, b, NO_CUTOFF), f64::NAN);
    }
}
