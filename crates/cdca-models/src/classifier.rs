use cdca_graph::{Graph, Matrix};

use crate::{ModelError, Weights};

/// A trained model, which classifies the nodes of any graph that has the features it was trained on.
pub trait Classifier: Send + Sync {
    /// A row for each node of `graph`, with a logit for each class.
    fn scores(&self, graph: &Graph) -> Result<Matrix, ModelError>;

    /// The predicted class of every node of `graph`.
    fn predict(&self, graph: &Graph) -> Result<Vec<usize>, ModelError> {
        Ok(self.scores(graph)?.argmax())
    }

    /// Its certificate, if it has one: for each node, how many attacker edges provably leave its class as it is.
    ///
    /// An attacker edge joins a new node to one of `graph`. The new nodes may be any number, with any features and any
    /// edges among themselves.
    fn radii(&self, _graph: &Graph) -> Result<Option<Vec<usize>>, ModelError> {
        Ok(None)
    }

    /// The weights to save, if it has any.
    fn saved_weights(&self) -> Option<Weights> {
        None
    }
}
