//! Immutable graphs and their splits. This crate does not depend on Burn.
//!
//! A [`Dataset`] is a [`Graph`] with labels and names. A [`Split`] cuts the [`TrainingSet`] out of it, which is all
//! that an attack or a defense gets to see. An attack answers with an [`Overlay`].
//!
//! Readers, writers and downloads are in the module `io`, behind the default feature of that name.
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
mod cosines;
mod csr;
mod dataset;
mod domain;
mod error;
mod features;
mod from_petgraph;
mod graph;
#[cfg(feature = "io")]
pub mod io;
mod matrix;
pub mod memory;
mod names;
mod rings;
mod row;
mod scaling;
pub mod scores;
mod seed;
mod split;
pub mod synthetic;
#[cfg(test)]
mod tests;
mod training_set;

pub use adjacency::Adjacency;
pub use csr::Csr;
pub use dataset::{Dataset, GivenSplit};
pub use domain::{FeatureDomain, RowTest};
pub use error::GraphError;
pub use features::Features;
pub use graph::{Graph, Overlay, mask};
#[cfg(feature = "io")]
#[doc(no_inline)]
pub use io::*;
pub use matrix::Matrix;
pub use names::{find_class, nearest_name, whole_number};
pub use rings::rings;
pub use row::{Norm, Row};
pub use scaling::Scaling;
pub use seed::{Rng, Seed};
pub use split::{Split, SplitPreset};
pub use training_set::{Labels, TrainingSet};
