//! Wu et al., "Fuzzy Trajectory Linking" (ICDE 2016), Sections IV and V.
//!
//! Each mutual segment is reduced to one bit: could one owner have made both records?

mod classify;
mod poisson_binomial;
mod rates;

pub(crate) use classify::{Classifier, rank};
pub use rates::IncompatibilityRates;
pub(crate) use rates::MOST_TIME_UNITS;
