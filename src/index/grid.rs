//! Square cells on the sphere, at sizes that double from one level to the next.

use std::f64::consts::PI;

use crate::trajectory::{EARTH_RADIUS_M, Position};

/// The side of a cell of level 0.
const FINEST_M: f64 = 12.5;

/// A cell's level, row and column in one number.
pub(crate) type Cell = u64;

#[inline(always)]
pub(crate) fn side_m(level: usize) -> f64 {
    FINEST_M * f64::from(1 << level)
}

pub(crate) fn cell(position: Position, level: usize) -> Cell {
    let row = north(position, level).floor();
    key(level, row, east(position, level, row).floor())
}

pub(crate) fn level(cell: Cell) -> usize {
    (cell >> 46) as usize
}

/// The four cells around a position, with the weights of a bilinear interpolation.
#[inline(always)]
pub(crate) fn cells_around(position: Position, level: usize) -> [(Cell, f32); 4] {
    let mut cells = [(0, 0.0); 4];
    // Plain loops, so that a caller's vector instructions do the rounding.
    for (n, (row, row_weight)) in either_side(north(position, level)).into_iter().enumerate() {
        for (m, (column, weight)) in either_side(east(position, level, row)).into_iter().enumerate()
        {
            cells[2 * n + m] = (key(level, row, column), (row_weight * weight) as f32);
        }
    }
    cells
}

/// The two rows or columns whose middles are nearest, each with its weight.
#[inline(always)]
fn either_side(coordinate: f64) -> [(f64, f64); 2] {
    let lower = (coordinate - 0.5).floor();
    let upper_weight = coordinate - 0.5 - lower;
    [(lower, 1.0 - upper_weight), (lower + 1.0, upper_weight)]
}

#[inline(always)]
fn north(position: Position, level: usize) -> f64 {
    position.lat().to_radians() * (EARTH_RADIUS_M / side_m(level))
}

/// Each row has its own scale, so cells keep their width at any latitude.
#[inline(always)]
fn east(position: Position, level: usize, row: f64) -> f64 {
    let cells_per_radian = EARTH_RADIUS_M / side_m(level);
    let squared = ((row + 0.5) / cells_per_radian).powi(2);
    // Bhaskara's cosine: within 0.002, and the same on every platform, as stored cells must be.
    let cosine = (PI * PI - 4.0 * squared) / (PI * PI + squared);
    position.lon().to_radians() * cells_per_radian * cosine
}

#[inline(always)]
fn key(level: usize, row: f64, column: f64) -> Cell {
    const MASK: i64 = (1 << 23) - 1;
    ((level as i64) << 46 | (row as i64 & MASK) << 23 | column as i64 & MASK) as Cell
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_keep_their_width_at_high_latitude() {
        let (start, end) = (Position::new(18.0, 69.6).unwrap(), Position::new(18.5, 69.6).unwrap());
        let crossed = cell(end, 3) - cell(start, 3);
        let expected = start.distance_m(end) / side_m(3);
        assert!((crossed as f64 / expected - 1.0).abs() < 0.02, "{crossed} for {expected}");
    }

    #[test]
    fn interpolation_weights_add_up_and_favour_the_own_cell() {
        let position = Position::new(-73.9857, 40.7484).unwrap();
        let around = cells_around(position, 5);
        assert!((around.iter().map(|(_, weight)| weight).sum::<f32>() - 1.0).abs() < 1e-6);
        assert!(around.iter().any(|&(key, weight)| key == cell(position, 5) && weight >= 0.25));
    }
}
