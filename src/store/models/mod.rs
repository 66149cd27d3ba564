//! Model versions and their learned parameters.

mod outdated;
mod serving;
mod versions;

pub use outdated::claim_outdated;
pub use serving::{ModelVersion, TrainedModel, all_serving, parameters, serving, trained};
pub use versions::{
    Description, Trained, add_known_pairs, create, delete, describe, known_pairs, list, lock_name,
    publish, set_job, settings,
};
