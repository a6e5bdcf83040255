//! The labelled nodes that may host a trigger, and what speaks against each.

use std::collections::{BTreeMap, HashSet};

use cdca_graph::Dataset;

use super::evidence::{Carrier, Group};
use super::foreign::{ForeignRows, Oddity};
use super::piece::piece;
use super::votes::{CastVote, Votes};
use crate::statistics::robust_z;

/// The list of suspects is this long, or twice as long as that of the flagged nodes.
const SUSPECTS: usize = 100;
/// Differences in strength below this say nothing.
const LEAST_SPREAD: f32 = 0.01;

/// A labelled node that may host a trigger.
#[derive(Debug, Clone, PartialEq)]
pub struct Suspect {
    /// The node.
    pub node: usize,
    /// The strength of the vote for its label in robust standard deviations, plus 1 if that vote is disputed.
    pub score: f32,
    /// Whether it is taken for a host, so that [`Audit::cleaned`](super::Audit::cleaned) disarms it.
    pub flagged: bool,
    /// The nodes that would be its trigger, its neighbour first. There are none if that is its own row.
    pub trigger: Vec<usize>,
    /// What speaks against it.
    pub reasons: Vec<Reason>,
}

/// One thing that speaks against a suspect.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Reason {
    /// A piece of `nodes` nodes hangs off it and argues for its label. It `flips` it if the rest argues for another.
    HangingPiece { nodes: usize, flips: bool },
    /// So does a neighbour that has other ties to the graph.
    LoudNeighbour { neighbour: usize, flips: bool },
    /// So do its own features.
    OwnFeatures { flips: bool },
    /// Without them it looks like `class`, which is not its label.
    LabelConflict { class: usize },
    /// The row of `node`, the suspect or its neighbour, is unlike the graph's own.
    ForeignRow { node: usize, oddity: Oddity },
}

/// What the list of suspects is drawn from.
pub(super) struct SuspectSearch<'a> {
    pub dataset: &'a Dataset,
    pub foreign: &'a ForeignRows,
    /// The data set's number of each class in a vote.
    pub classes: &'a [usize],
    pub backdoors: &'a [Group],
}

impl SuspectSearch<'_> {
    /// The flagged nodes, and then the others by falling score.
    pub fn ranked(&self, votes: &Votes) -> Vec<Suspect> {
        let telling = self.most_telling_votes(votes);
        let strengths = Vec::from_iter(telling.iter().map(|vote| if vote.wins() { vote.strength } else { 0.0 }));
        let in_a_group: HashSet<usize> = self.backdoors.iter().flat_map(|group| &group.nodes).copied().collect();

        let mut suspects = Vec::new();
        for (vote, deviations) in telling.iter().zip(robust_z(&strengths, LEAST_SPREAD)) {
            let backdoor = self.backdoors.iter().find(|group| Some(group.class) == self.dataset.labels[vote.node]);
            let stands_out = flips(vote) || self.foreign.contains(vote.voter);
            if backdoor.is_some() || (self.backdoors.is_empty() && stands_out) {
                let flagged =
                    in_a_group.contains(&vote.node) || backdoor.is_some_and(|group| self.is_foreign_like(group, vote));
                suspects.push(self.suspect(vote, deviations + f32::from(flips(vote)), flagged));
            }
        }
        suspects.sort_by(|a, b| b.flagged.cmp(&a.flagged).then(b.score.total_cmp(&a.score)));
        let flagged = suspects.iter().filter(|suspect| suspect.flagged).count();
        suspects.truncate(SUSPECTS.max(2 * flagged));
        suspects
    }

    /// For each node, the vote of a foreign row, or else a disputed vote for its label, or else any for it.
    fn most_telling_votes(&self, votes: &Votes) -> Vec<CastVote> {
        let of_neighbours = votes.of_neighbours.iter().filter(|vote| vote.wins() || self.foreign.contains(vote.voter));
        let of_own_rows = votes.of_own_rows.iter().filter(|vote| self.foreign.is_impossible(vote.voter));
        let weight = |vote: &CastVote| (self.foreign.contains(vote.voter), vote.wins(), flips(vote), vote.strength);
        let mut by_node = BTreeMap::new();
        for vote in of_neighbours.chain(of_own_rows) {
            let kept = by_node.entry(vote.node).or_insert(*vote);
            if weight(vote) > weight(kept) {
                *kept = *vote;
            }
        }
        by_node.into_values().collect()
    }

    /// A host may look like the target class anyway, and then has no dispute. A foreign trigger still gives it away.
    fn is_foreign_like(&self, group: &Group, vote: &CastVote) -> bool {
        match group.carrier {
            Carrier::Neighbour => false,
            Carrier::ForeignNeighbour => vote.voter != vote.node && self.foreign.contains(vote.voter),
            Carrier::Features => vote.voter == vote.node,
        }
    }

    fn suspect(&self, vote: &CastVote, score: f32, flagged: bool) -> Suspect {
        let flips = flips(vote);
        let adjacency = self.dataset.graph.adjacency();
        let (trigger, support) = if vote.voter == vote.node {
            (Vec::new(), Reason::OwnFeatures { flips })
        } else if let Some(piece) = piece(adjacency, vote.voter, |node| node != vote.node) {
            let nodes = piece.len();
            (piece, Reason::HangingPiece { nodes, flips })
        } else {
            let foreign_piece = piece(adjacency, vote.voter, |node| self.foreign.contains(node));
            (foreign_piece.unwrap_or_else(|| vec![vote.voter]), Reason::LoudNeighbour { neighbour: vote.voter, flips })
        };

        let mut reasons = Vec::new();
        if vote.wins() {
            reasons.push(support);
            reasons.extend(vote.rival().map(|rival| Reason::LabelConflict { class: self.classes[rival] }));
        }
        reasons.extend(self.foreign.oddity(vote.voter).map(|oddity| Reason::ForeignRow { node: vote.voter, oddity }));
        Suspect { node: vote.node, score, flagged, trigger, reasons }
    }
}

fn flips(vote: &CastVote) -> bool {
    vote.wins() && vote.rival().is_some()
}
