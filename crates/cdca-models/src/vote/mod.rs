//! The bounded vote, an extension of this project's: a classifier in which no neighbour has more than a fixed say.
//!
//! A [`Student`] gives each node `v` scores `s_v` from its own features. A [`Vote`] then passes two rounds of belief
//! propagation whose messages lie between 0 and a cap λ. It lives here, and not with the defenses, because the attack
//! that adapts to it trains through the same code.

mod radius;
mod recipe;
mod student;
mod sums;
mod tally;

use cdca_graph::{Graph, Matrix};

pub use self::recipe::{Cap, VoteRecipe};
pub use self::student::{Student, StudentConfig};
pub use self::tally::{Say, Vote};
use crate::ops::{download, upload};
use crate::{Classifier, ModelError};

/// A trained student, and the rule of the vote on its scores.
#[derive(Debug, Clone)]
pub struct BoundedVote {
    /// What scores each node from its own features.
    pub student: Student,
    /// How the scores are weighed.
    pub say: Say,
}

impl Classifier for BoundedVote {
    fn scores(&self, graph: &Graph) -> Result<Matrix, ModelError> {
        let own_scores = upload(self.student.scores(graph.features())?, &self.student.device());
        download(Vote::new(graph.adjacency(), &Vec::from_iter(0..graph.nodes())).beliefs(own_scores, self.say))
    }

    fn radii(&self, graph: &Graph) -> Result<Option<Vec<usize>>, ModelError> {
        Ok(Some(radius::radii(graph.adjacency(), &self.scores(graph)?, self.say.cap)))
    }
}

#[cfg(test)]
mod tests;
