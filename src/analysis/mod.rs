//! What is done with the methods: linking whole datasets, measuring accuracy and risk, and
//! searching. There is no database or network in it.

pub mod evaluation;
pub mod feasibility;
pub mod linkage;
pub mod risk;
pub mod search;
