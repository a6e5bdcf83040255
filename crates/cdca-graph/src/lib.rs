//! Immutable graphs, their splits and their readers. This crate does not depend on Burn.
//!
//! A [`Dataset`] is a [`Graph`] with labels and names. A [`Split`] cuts the [`TrainingSet`] out of it, which is all
//! that an attack or a defense gets to see. An attack answers with an [`Overlay`].
//!
//! [`load`] gives the data set of a name or a path, and a [`Loader`] says where names are looked for.
//!
//! ```
//! use cdca_graph::{Adjacency, Graph, Matrix, Overlay, rings};
//!
//! let path = Adjacency::from_edges(3, [(0, 1), (1, 2)])?;
//! let graph = Graph::new(path, Matrix::zeros(3, 2).into())?;
//! assert_eq!(rings(graph.adjacency(), &[0], 3), [vec![0], vec![1], vec![2]]);
//!
//! let poisoned = graph.with(&Overlay::subgraph(Matrix::zeros(1, 2), vec![(0, 3)]))?;
//! assert_eq!((graph.nodes(), poisoned.nodes()), (3, 4));
//! # Ok::<(), cdca_graph::GraphError>(())
//! ```

mod adjacency;
mod cell;
mod csr;
mod dataset;
mod domain;
mod error;
mod features;
mod from_petgraph;
mod graph;
pub mod limits;
mod load_error;
mod matrix;
pub mod memory;
mod named;
mod read;
mod rings;
mod row;
pub mod scores;
mod seed;
mod split;
pub mod synthetic;
#[cfg(test)]
mod tests;
mod training_set;
mod write;

pub use adjacency::Adjacency;
pub use cell::escape_cell;
pub use csr::Csr;
pub use dataset::{Dataset, GivenSplit};
pub use domain::FeatureDomain;
pub use error::GraphError;
pub use features::Features;
pub use graph::{Graph, Overlay, mask};
pub use load_error::LoadError;
pub use matrix::Matrix;
pub use named::{CATALOGUE, DownloadProgress, Loader, NamedSet, Patience, Presence, load};
pub use read::{SYNTHETIC_MARKER, read_predictions};
pub use rings::rings;
pub use row::{Norm, Row};
pub use seed::{Rng, Seed};
pub use split::{Split, SplitPreset};
pub use training_set::{Labels, TrainingSet};
pub use write::{ensure_writable, write_atomic, write_csv_folder, write_npz};
