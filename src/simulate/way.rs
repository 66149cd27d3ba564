//! Where one owner truly is at each moment.

use super::between;

/// Seconds and places, in time order. The owner moves evenly from each to the next.
#[derive(Clone)]
pub(super) struct Way(pub Vec<(f64, [f64; 2])>);

impl Way {
    pub fn place_at(&self, second: f64) -> [f64; 2] {
        let next = self.0.partition_point(|&(reached_s, _)| reached_s <= second);
        let (left_s, from) = self.0[next.saturating_sub(1)];
        match self.0.get(next) {
            Some(&(reached_s, to)) if next > 0 => {
                between(from, to, (second - left_s) / (reached_s - left_s))
            }
            _ => from,
        }
    }

    pub fn last(&self) -> (f64, [f64; 2]) {
        self.0[self.0.len() - 1]
    }
}
