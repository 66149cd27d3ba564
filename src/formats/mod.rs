//! Bytes to records and back.
//!
//! Every import takes one path. `readers` open containers and turn each kind of file into rows of
//! text. `tables` finds the header and the format, which is a [`Preset`] of options. `mapping`
//! settles which column holds what and makes records, with `values` reading each cell. `spill`
//! brings each id's records together on disk. Whatever can be read in two ways is refused, with
//! the option that settles it.

mod error;
mod extent;
mod gather;
mod import;
pub mod limits;
mod mapping;
mod options;
mod presets;
mod readers;
mod report;
mod rows;
mod sites;
mod spill;
mod tables;
#[cfg(test)]
mod tests;
mod values;
pub mod write;

pub use error::{ErrorKind, FormatError};
pub use extent::Extent;
pub use import::{Context, Import, read};
pub use options::{AltitudeUnit, CoordinateUnit, DateOrder, ImportOptions, Side, TimeUnit};
pub use presets::Preset;
pub use report::{Counts, Coverage, Flagged, RejectedRow, Report, SkippedFile};
pub use sites::{Site, SiteOptions, SiteTable, read_sites};
