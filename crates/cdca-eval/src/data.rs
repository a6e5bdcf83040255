use std::sync::{Arc, OnceLock};

use cdca_graph::{Dataset, Scaling};
use serde::{Deserialize, Serialize};

use crate::Normalize;
use crate::config::DataTraits;

/// A data set that several experiments share, with what is derived from it once. A clone is cheap.
#[derive(Debug, Clone)]
pub struct Data(Arc<ScaledForms>);

#[derive(Debug)]
struct ScaledForms {
    raw: Dataset,
    /// One for each [`Scaling`].
    scaled: [OnceLock<Dataset>; 4],
    traits: OnceLock<DataTraits>,
    is_non_negative: OnceLock<bool>,
    info: OnceLock<DataInfo>,
}

/// What a result keeps of its data set.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DataInfo {
    /// Its name.
    pub name: String,
    /// The SHA-256 of its contents.
    pub fingerprint: String,
    /// Whether any of it was generated.
    pub synthetic: bool,
    /// The number of nodes.
    pub nodes: usize,
    /// The number of undirected edges.
    pub edges: usize,
    /// The number of features.
    pub features: usize,
    /// The number of classes that occur.
    pub classes: usize,
}

impl DataInfo {
    /// Its name, with the mark that generated data always carries.
    pub fn marked_name(&self) -> String {
        marked_name(&self.name, self.synthetic)
    }
}

/// A data set's name, with the mark that generated data always carries.
pub fn marked_name(name: &str, synthetic: bool) -> String {
    if synthetic { format!("{name} (synthetic)") } else { name.into() }
}

impl From<Dataset> for Data {
    fn from(raw: Dataset) -> Self {
        Self(Arc::new(ScaledForms {
            raw,
            scaled: Default::default(),
            traits: OnceLock::new(),
            is_non_negative: OnceLock::new(),
            info: OnceLock::new(),
        }))
    }
}

impl Data {
    /// The data set as it was read.
    pub fn raw(&self) -> &Dataset {
        &self.0.raw
    }

    /// What `normalize` comes to on this data set.
    pub fn scaling(&self, normalize: Normalize) -> Scaling {
        let is_non_negative = || self.raw().graph.features().is_non_negative();
        match normalize {
            Normalize::Auto if *self.0.is_non_negative.get_or_init(is_non_negative) => Scaling::L1,
            Normalize::Auto | Normalize::None => Scaling::None,
            Normalize::L1 => Scaling::L1,
            Normalize::L2 => Scaling::L2,
            Normalize::Standard => Scaling::Standard,
        }
    }

    /// The data set as a run sees it.
    pub fn normalised(&self, normalize: Normalize) -> &Dataset {
        let raw = self.raw();
        match self.scaling(normalize) {
            Scaling::None => raw,
            scaling => self.0.scaled[scaling as usize]
                .get_or_init(|| Dataset { graph: raw.graph.scaled(scaling), ..raw.clone() }),
        }
    }

    pub(crate) fn traits(&self) -> &DataTraits {
        self.0.traits.get_or_init(|| DataTraits::of(self.raw()))
    }

    /// Its name, hash and counts.
    pub fn info(&self) -> &DataInfo {
        let raw = self.raw();
        self.0.info.get_or_init(|| DataInfo {
            name: raw.name.clone(),
            fingerprint: raw.fingerprint(),
            synthetic: raw.synthetic,
            nodes: raw.graph.nodes(),
            edges: raw.graph.adjacency().messages() / 2,
            features: raw.graph.features().width(),
            classes: raw.class_sizes().iter().filter(|&&size| size > 0).count(),
        })
    }
}
