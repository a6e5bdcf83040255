//! What can be said against one suspect.

use cdca_graph::{Adjacency, Graph};
use cdca_models::{ModelError, Network};

use super::witness::{Carrier, Hearing};
use crate::statistics::robust_z;
use crate::{Footprints, footprints};

/// The most nodes that are called a hanging piece.
const LARGEST_PIECE: usize = 16;
/// The robust standard deviations from which a footprint or an outlier score is worth a mention.
const NOTABLE: f32 = 4.0;

/// One thing that speaks against a suspect.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Reason {
    /// A piece of `nodes` nodes hangs off it and argues for its label, and if it `flips` it, decides its prediction.
    HangingPiece { nodes: usize, flips: bool },
    /// So does a neighbour that has other ties to the graph.
    LoudNeighbour { neighbour: usize, flips: bool },
    /// So do its own features.
    OwnFeatures { flips: bool },
    /// Without them it is predicted to be of `class`, which is not its label.
    LabelConflict { class: usize },
    /// It pulls its neighbours towards its label, by this [footprint](crate::footprints).
    Footprint { score: f32 },
    /// The feature norm of `node`, the suspect or one of its trigger, is this many deviations above the usual.
    Outlier { node: usize, score: f32 },
}

/// The scores of all nodes that reasons quote.
pub(super) struct Clues<'a> {
    adjacency: &'a Adjacency,
    footprints: Footprints,
    outlier_scores: Vec<f32>,
}

impl<'a> Clues<'a> {
    /// The usual row of `graph` has a norm of 1.
    pub fn new(network: &Network, graph: &'a Graph) -> Result<Self, ModelError> {
        let norms = Vec::from_iter(graph.features().rows().map(|row| row.norm()));
        let (footprints, outlier_scores) = (footprints(network, graph)?, robust_z(&norms, 0.05));
        Ok(Self { adjacency: graph.adjacency(), footprints, outlier_scores })
    }

    /// The nodes that would be the trigger, and the reasons.
    pub fn about(&self, hearing: &Hearing, carrier: Carrier) -> (Vec<usize>, Vec<Reason>) {
        let (node, testimony, flips) = (hearing.node, hearing.of(carrier), hearing.hinges_on(carrier));
        let (cause, trigger) = match carrier {
            Carrier::Features => (Reason::OwnFeatures { flips }, Vec::new()),
            Carrier::Neighbour => match hanging_piece(self.adjacency, node, testimony.speaker) {
                Some(piece) => (Reason::HangingPiece { nodes: piece.len(), flips }, piece),
                None => (Reason::LoudNeighbour { neighbour: testimony.speaker, flips }, vec![testimony.speaker]),
            },
        };
        let (score, class) = (self.footprints.scores[node], self.footprints.classes[node]);
        let odd = trigger.iter().chain([&node]).map(|&node| (node, self.outlier_scores[node]));
        let oddest = odd.filter(|&(_, score)| score >= NOTABLE).max_by(|a, b| a.1.total_cmp(&b.1));
        let reasons = [
            Some(cause),
            hearing.conflicts_without(carrier).then_some(Reason::LabelConflict { class: testimony.without }),
            (class == hearing.label && score >= NOTABLE).then_some(Reason::Footprint { score }),
            oddest.map(|(node, score)| Reason::Outlier { node, score }),
        ];
        (trigger, reasons.into_iter().flatten().collect())
    }
}

/// The nodes that `neighbour` reaches without `host`, if they are few.
fn hanging_piece(adjacency: &Adjacency, host: usize, neighbour: usize) -> Option<Vec<usize>> {
    let (mut piece, mut done) = (vec![neighbour], 0);
    while let Some(&node) = piece.get(done) {
        for next in adjacency.neighbours(node) {
            if next != host && !piece.contains(&next) {
                piece.push(next);
            }
            if piece.len() > LARGEST_PIECE {
                return None;
            }
        }
        done += 1;
    }
    Some(piece)
}
