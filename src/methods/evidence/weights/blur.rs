//! Smoothing of tables that are counted from few records.

/// A Gaussian blur along the axis whose `length` cells are `stride` apart. It keeps the total.
pub fn blur(cells: &[f32], stride: usize, length: usize, sigma: f32) -> Vec<f32> {
    let reach = (3.0 * sigma).ceil() as usize;
    let kernel: Vec<f32> = (0..=reach).map(|n| (-0.5 * (n as f32 / sigma).powi(2)).exp()).collect();
    let mut blurred = vec![0.0; cells.len()];
    for (n, &count) in cells.iter().enumerate().filter(|(_, count)| **count > 0.0) {
        let at = n / stride % length;
        let span = at.saturating_sub(reach)..length.min(at + reach + 1);
        let total: f32 = span.clone().map(|to| kernel[to.abs_diff(at)]).sum();
        for to in span {
            blurred[n - at * stride + to * stride] += count * kernel[to.abs_diff(at)] / total;
        }
    }
    blurred
}
