//! Readers, writers and downloads. They need the feature `io`, which is on by default.
//!
//! [`load`] gives the data set of a name or a path, and a [`Loader`] says where names are looked for.

mod cell;
mod columns;
pub mod limits;
mod load_error;
mod named;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub use cell::escape_cell;
pub use columns::Columns;
pub use load_error::LoadError;
pub use named::{CATALOGUE, DownloadProgress, Loader, NamedSet, Patience, Presence, load};
pub use read::{NamedArrays, SYNTHETIC_MARKER, read_arrays, read_predictions};
pub use write::{ensure_writable, write_atomic, write_csv_folder, write_npz};
