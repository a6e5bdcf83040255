//! Data sets that go by a name: which there are, where they are looked for, and how they are downloaded.

mod catalogue;
mod client;
mod download;
mod loader;
mod signature;
#[cfg(test)]
mod tests;

pub use catalogue::{CATALOGUE, NamedSet};
pub use download::{DownloadProgress, Patience};
pub use loader::{Loader, Presence, load};
