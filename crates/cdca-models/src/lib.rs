//! Graph neural networks on Burn, written once for every backend.
//!
//! A [`Victim`] is anything that fits a [`Classifier`]. The usual one is a [`Trainer`], which fits a [`Network`] of one
//! kind of [`Layer`](layers::Layer). A network reads a [`Field`]: only the part of the graph that the wanted rows
//! depend on. Layers are built from [`ops`], whose kernels are the only code that names a [`Backend`].
//!
//! ```
//! use cdca_graph::{Seed, Split, SplitPreset};
//! use cdca_models::{Backend, Context, Trainer, VictimConfig};
//!
//! let dataset = cdca_graph::load("demo")?;
//! let split = Split::draw(&dataset, SplitPreset::Paper, Seed(0))?;
//! let context = Context::new(Backend::Cpu.open()?.device, Seed(0));
//!
//! let gcn = Trainer::gcn(VictimConfig::default())?.fit(&split.training, &context)?;
//! let predicted = gcn.predict(&dataset.graph)?;
//! let right = split.clean_test.iter().filter(|&&node| Some(predicted[node]) == dataset.labels[node]).count();
//! assert!(right * 3 > split.clean_test.len() * 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod adam;
mod autoencoder;
mod backend;
mod best;
mod classifier;
mod context;
mod error;
mod field;
mod kernels;
mod label_loss;
pub mod layers;
mod memo;
mod method;
mod mlp;
mod network;
pub mod ops;
mod sparse;
mod traffic;
mod training;
mod victim;
pub mod vote;
mod weights;

pub use adam::Adam;
pub use autoencoder::{Autoencoder, FittedAutoencoder};
pub use backend::{Backend, Opened};
pub use best::Best;
pub use classifier::Classifier;
pub use context::{Context, Progress};
pub use error::{ForeignError, ModelError, SettingError};
pub use field::{FeatureRows, Field, Hop, Input, OpenOverlay, Rows, ScaledRows};
pub use kernels::CacheAligned;
pub use label_loss::LabelLoss;
pub use memo::Memo;
pub use method::{IdleSetting, Kind, Method, Needs, Role, Source, Workload, from_table, to_table};
pub use mlp::Mlp;
pub use network::Network;
pub use sparse::Sparse;
pub use traffic::Traffic;
pub use training::{Trainer, VictimConfig};
pub use victim::{Loss, Victim, VictimKind, victims};
pub use weights::{Init, Trainable, Weights};
pub use {burn, toml};
