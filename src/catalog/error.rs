//! Why a dataset or model could not be loaded.

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// `RowNotFound` if it was deleted.
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    #[error("cannot write an index that exceeds the memory budget to disk: {0}")]
    Disk(#[from] std::io::Error),
    #[error("the model is being trained again after an upgrade; its job shows how far that is")]
    OtherFormat,
}
