//! What an optimal assignment would lose without each of its pairs.
//!
//! The pair's row takes another's column, whose holder does the same. Either the chain comes round
//! to the column that was given up, or it ends and that column is filled in some other way.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::assignment::{Assignment, Edge};

/// A loss, and the edge that the chain's first row takes up, if any.
type Way = (i64, Option<usize>);

const FORWARD: usize = 0;
const BACKWARD: usize = 1;

pub(super) struct Margins<'a> {
    assignment: &'a Assignment<'a>,
    /// For each row with a column, the rows whose columns it could take, and those that could
    /// take its own.
    steps: [Vec<Vec<Step>>; 2],
    /// For each row, the cheapest chain from it that ends at a free column or with a row left out.
    exits: Vec<Way>,
    /// For each row, what it costs to leave its column free, or to pass it on.
    vacancies: Vec<Way>,
}

#[derive(Clone, Copy)]
struct Step {
    row: usize,
    edge: usize,
    loss: i64,
}

impl<'a> Margins<'a> {
    pub fn new(assignment: &'a Assignment) -> Self {
        let Assignment { edges, chosen_of_row, row_of_column, profits, prices, .. } = assignment;
        let mut steps = [(); 2].map(|()| vec![Vec::new(); profits.len()]);
        let mut exits: Vec<Way> = profits.iter().map(|&profit| (profit, None)).collect();
        let price = |chosen: &Option<usize>| chosen.map_or(0, |edge| prices[edges[edge].column]);
        let mut vacancies: Vec<Way> = chosen_of_row.iter().map(|own| (price(own), None)).collect();
        for (edge, &Edge { row, column, .. }) in edges.iter().enumerate() {
            let loss = assignment.slack(edge);
            match (chosen_of_row[row], row_of_column[column]) {
                (Some(_), Some(holder)) if holder != row => {
                    steps[FORWARD][row].push(Step { row: holder, edge, loss });
                    steps[BACKWARD][holder].push(Step { row, edge, loss });
                }
                (Some(_), None) => improve(&mut exits[row], (loss, Some(edge))),
                (None, Some(holder)) => improve(&mut vacancies[holder], (loss, Some(edge))),
                _ => {}
            }
        }
        spread(&mut exits, &steps[BACKWARD]);
        spread(&mut vacancies, &steps[FORWARD]);
        Self { assignment, steps, exits, vacancies }
    }

    /// How much less the best assignment without a chosen edge gains, up to `most`, and the edge
    /// that the row has there. Zero is a tie.
    ///
    /// The search for a ring of rows goes both ways and meets halfway. In a crowd, a search one
    /// way would visit nearly everyone for each pair.
    pub fn of(&self, chosen: usize, most: i64) -> Way {
        let first = self.assignment.edges[chosen].row;
        let ((exit, edge), (vacancy, _)) = (self.exits[first], self.vacancies[first]);
        let mut best = (most, None);
        improve(&mut best, (exit + vacancy, edge));

        let mut ways = [(); 2].map(|()| HashMap::<usize, Way>::from_iter([(first, (0, None))]));
        let mut queues = [(); 2].map(|()| BinaryHeap::from([Reverse((0, first))]));
        while let [Some(&Reverse(ahead)), Some(&Reverse(behind))] =
            queues.each_ref().map(BinaryHeap::peek)
            && ahead.0 + behind.0 < best.0
        {
            let is_forward = ways[FORWARD].len() <= ways[BACKWARD].len();
            let (side, (so_far, row), (other_front, _)) =
                if is_forward { (FORWARD, ahead, behind) } else { (BACKWARD, behind, ahead) };
            queues[side].pop();
            let (known, opening) = ways[side][&row];
            if known < so_far {
                continue;
            }
            for step in &self.steps[side][row] {
                let way = (so_far + step.loss, opening.or(Some(step.edge)));
                if let Some(&(rest, other_opening)) = ways[1 - side].get(&step.row) {
                    let opening =
                        if is_forward { way.1 } else { other_opening.or(Some(step.edge)) };
                    improve(&mut best, (way.0 + rest, opening));
                }
                // From a row that the other search has not finished, at least its front remains.
                if way.0 + other_front < best.0
                    && ways[side].get(&step.row).is_none_or(|known| way.0 < known.0)
                {
                    ways[side].insert(step.row, way);
                    queues[side].push(Reverse((way.0, step.row)));
                }
            }
        }
        best
    }
}

fn improve(known: &mut Way, other: Way) {
    if other.0 < known.0 {
        *known = other;
    }
}

/// Dijkstra's search from all rows at once: each may also step to another and go that one's way.
fn spread(ways: &mut [Way], steps: &[Vec<Step>]) {
    let mut queue: BinaryHeap<_> = (0..ways.len()).map(|row| Reverse((ways[row].0, row))).collect();
    while let Some(Reverse((so_far, row))) = queue.pop() {
        if so_far > ways[row].0 {
            continue;
        }
        for step in &steps[row] {
            if so_far + step.loss < ways[step.row].0 {
                ways[step.row] = (so_far + step.loss, Some(step.edge));
                queue.push(Reverse((so_far + step.loss, step.row)));
            }
        }
    }
}
