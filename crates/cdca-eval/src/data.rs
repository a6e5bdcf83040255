use std::sync::{Arc, OnceLock};

use cdca_graph::{Dataset, Norm};
use serde::{Deserialize, Serialize};

use crate::Normalize;

/// A data set that several experiments share, with what is derived from it once. A clone is cheap.
#[derive(Debug, Clone)]
pub struct Data(Arc<Forms>);

#[derive(Debug)]
struct Forms {
    raw: Dataset,
    /// One for each [`Norm`].
    normalised: [OnceLock<Dataset>; 2],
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

impl From<Dataset> for Data {
    fn from(raw: Dataset) -> Self {
        Self(Arc::new(Forms {
            raw,
            normalised: Default::default(),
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

    /// The norm that `normalize` scales this data set's rows by, if any.
    pub fn norm(&self, normalize: Normalize) -> Option<Norm> {
        let is_non_negative = || self.raw().graph.features().is_non_negative();
        match normalize {
            Normalize::Auto => self.0.is_non_negative.get_or_init(is_non_negative).then_some(Norm::L1),
            Normalize::L1 => Some(Norm::L1),
            Normalize::L2 => Some(Norm::L2),
            Normalize::None => None,
        }
    }

    /// The data set as a run sees it.
    pub fn normalised(&self, normalize: Normalize) -> &Dataset {
        let raw = self.raw();
        self.norm(normalize).map_or(raw, |norm| {
            self.0.normalised[norm as usize]
                .get_or_init(|| Dataset { graph: raw.graph.normalised(norm), ..raw.clone() })
        })
    }

    /// Its name, hash and counts.
    pub fn info(&self) -> &DataInfo {
        let raw = self.raw();
        self.0.info.get_or_init(|| DataInfo {
            name: raw.name.clone(),
            fingerprint: raw.fingerprint(),
            synthetic: raw.synthetic,
            nodes: raw.graph.nodes(),
            edges: raw.graph.adjacency().edges().count(),
            features: raw.graph.features().width(),
            classes: raw.class_sizes().iter().filter(|&&size| size > 0).count(),
        })
    }
}

/// The number that a node's or a class's name spells, unless reading it so would lose something, as with `007`.
pub(crate) fn whole_number(name: &str) -> Option<i64> {
    name.parse().ok().filter(|number: &i64| number.to_string() == name)
}
