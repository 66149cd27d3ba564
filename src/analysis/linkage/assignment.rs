//! The one-to-one assignment of greatest total gain in a sparse graph, where anyone may stay
//! unmatched at no gain.
//!
//! Rows join one at a time along shortest augmenting paths, as in the Hungarian method. Each row
//! has a profit and each column a price. Together they cover the gain of every edge, exactly so
//! for a chosen edge, and they are zero for whoever is unmatched. That proves the assignment
//! optimal, and prices every departure from it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter::successors;

use foldhash::{HashMap, HashMapExt};

/// A possible pair. Gains are whole numbers, so that a tie is exact.
#[derive(Debug, Clone, Copy)]
pub(super) struct Edge {
    pub row: usize,
    pub column: usize,
    pub gain: i64,
}

pub(super) struct Assignment<'a> {
    pub edges: &'a [Edge],
    pub edges_of_row: Vec<Vec<usize>>,
    pub chosen_of_row: Vec<Option<usize>>,
    pub row_of_column: Vec<Option<usize>>,
    pub profits: Vec<i64>,
    pub prices: Vec<i64>,
}

/// The cheapest way found to place a new row.
struct Detour {
    cost: i64,
    end: Option<End>,
    /// For each column reached, the cost so far and the edge that led there.
    reached: HashMap<usize, (i64, usize)>,
}

#[derive(Clone, Copy)]
enum End {
    TakeColumn(usize),
    DropRow(usize),
}

impl<'a> Assignment<'a> {
    pub fn solve(edges: &'a [Edge]) -> Self {
        let rows = edges.iter().map(|edge| edge.row + 1).max().unwrap_or(0);
        let columns = edges.iter().map(|edge| edge.column + 1).max().unwrap_or(0);
        let mut assignment = Self {
            edges,
            edges_of_row: vec![Vec::new(); rows],
            chosen_of_row: vec![None; rows],
            row_of_column: vec![None; columns],
            profits: vec![0; rows],
            prices: vec![0; columns],
        };
        for (n, edge) in edges.iter().enumerate() {
            assignment.edges_of_row[edge.row].push(n);
        }
        (0..rows).for_each(|row| assignment.insert(row));
        assignment
    }

    /// The places of the chosen edges.
    pub fn chosen(&self) -> Vec<usize> {
        self.chosen_of_row.iter().flatten().copied().collect()
    }

    /// The edges that a detour takes up, from its end back to its first row.
    fn moves(&self, detour: &Detour) -> Vec<usize> {
        let given_up = |row: usize| self.chosen_of_row[row].map(|edge| self.edges[edge].column);
        let last = detour.end.and_then(|end| match end {
            End::TakeColumn(column) => Some(column),
            End::DropRow(row) => given_up(row),
        });
        let taking = |column| detour.reached[&column].1;
        successors(last.map(taking), |&edge| given_up(self.edges[edge].row).map(taking)).collect()
    }

    /// What taking up an edge loses.
    pub fn slack(&self, edge: usize) -> i64 {
        let Edge { row, column, gain } = self.edges[edge];
        self.profits[row] + self.prices[column] - gain
    }

    fn insert(&mut self, row: usize) {
        let surplus = self.edges_of_row[row].iter().map(|&edge| -self.slack(edge));
        self.profits[row] = surplus.fold(0, i64::max);
        let detour = self.cheapest_detour(row);

        self.profits[row] -= detour.cost;
        for (&column, &(cost, _)) in &detour.reached {
            if let Some(holder) = self.row_of_column[column].filter(|_| cost < detour.cost) {
                self.prices[column] += detour.cost - cost;
                self.profits[holder] -= detour.cost - cost;
            }
        }
        let moves = self.moves(&detour);
        if let Some(End::DropRow(dropped)) = detour.end {
            self.chosen_of_row[dropped] = None;
        }
        for edge in moves {
            let Edge { row, column, .. } = self.edges[edge];
            (self.chosen_of_row[row], self.row_of_column[column]) = (Some(edge), Some(row));
        }
    }

    /// Dijkstra's search from a new row. Each row on the way takes the next one's column, until
    /// one takes a free column or goes without.
    fn cheapest_detour(&self, first: usize) -> Detour {
        let mut detour = Detour { cost: i64::MAX, end: None, reached: HashMap::new() };
        let mut queue = BinaryHeap::from([Reverse((0, first))]);
        while let Some(Reverse((so_far, row))) = queue.pop().filter(|top| top.0.0 < detour.cost) {
            let held = self.chosen_of_row[row];
            if held.is_some_and(|e| detour.reached[&self.edges[e].column].0 < so_far) {
                continue;
            }
            detour.offer(so_far + self.profits[row], End::DropRow(row));
            for &edge in self.edges_of_row[row].iter().filter(|&&edge| Some(edge) != held) {
                let (column, cost) = (self.edges[edge].column, so_far + self.slack(edge));
                if cost >= detour.reached.get(&column).map_or(detour.cost, |known| known.0) {
                    continue;
                }
                detour.reached.insert(column, (cost, edge));
                match self.row_of_column[column] {
                    None => detour.offer(cost, End::TakeColumn(column)),
                    Some(holder) => queue.push(Reverse((cost, holder))),
                }
            }
        }
        detour
    }
}

impl Detour {
    fn offer(&mut self, cost: i64, end: End) {
        if cost < self.cost {
            (self.cost, self.end) = (cost, Some(end));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use pathfinding::prelude::{Matrix, kuhn_munkres};
    use rand::RngExt;

    use super::*;
    use crate::analysis::linkage::margins::Margins;
    use crate::index::sample::seeded_rng;

    const SIDE: usize = 12;

    /// On a full matrix, a gain of zero stands for staying unmatched.
    fn best_total<'a>(edges: impl Iterator<Item = &'a Edge>) -> i64 {
        let mut gains = Matrix::new(SIDE, SIDE, 0);
        edges.for_each(|edge| gains[(edge.row, edge.column)] = edge.gain.max(0));
        kuhn_munkres(&gains).0
    }

    #[test]
    fn totals_and_margins_equal_those_of_pathfinding() {
        let mut rng = seeded_rng();
        for _ in 0..400 {
            let [rows, columns] = [(); 2].map(|()| rng.random_range(1..=SIDE));
            let (density, top) = (rng.random_range(0.1..0.9), 1 << rng.random_range(1..8));
            let mut edges = Vec::new();
            for (row, column) in (0..rows * columns).map(|n| (n / columns, n % columns)) {
                if rng.random_bool(density) {
                    edges.push(Edge { row, column, gain: rng.random_range(-1..=top) });
                }
            }
            let assignment = Assignment::solve(&edges);
            let chosen = assignment.chosen();
            let taken: BTreeSet<usize> = chosen.iter().map(|&n| edges[n].column).collect();
            assert_eq!(taken.len(), chosen.len());
            let total = best_total(edges.iter());
            assert_eq!(chosen.iter().map(|&n| edges[n].gain).sum::<i64>(), total);
            let margins = Margins::new(&assignment);
            for n in chosen {
                let loss = total - best_total(edges[..n].iter().chain(&edges[n + 1..]));
                let (margin, instead) = margins.of(n, 20);
                assert_eq!(margin, loss.min(20), "edge {n} of {edges:?}");
                if let Some(taken) = instead.map(|other| edges[other]) {
                    let rest =
                        edges.iter().filter(|e| e.row != taken.row && e.column != taken.column);
                    assert_eq!(
                        (taken.row, taken.gain + best_total(rest)),
                        (edges[n].row, total - loss)
                    );
                }
            }
        }
    }
}
