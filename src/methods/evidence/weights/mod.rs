//! The kinds of evidence about one pair. Each gives natural log likelihood ratios.

pub mod activity;
pub mod altitude;
pub mod attributes;
mod blur;
pub mod clues;
pub mod density;
pub mod forecast;
pub mod kernel;
pub mod path;
pub mod scorer;

#[cfg(test)]
mod tests;
