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

    /// The weights to save, if it has any.
    fn saved_weights(&self) -> Option<Weights> {
        None
    }
}
