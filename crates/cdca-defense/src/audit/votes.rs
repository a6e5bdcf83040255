//! What each neighbour of a labelled node, and its own row, says about its class, and what the rest says.

use cdca_graph::{Adjacency, Graph, Labels, Matrix};
use cdca_models::{Context, ModelError};

use super::foreign::ForeignRows;
use super::model::{LinearModel, RowScores, column_squares};

/// A node is judged by a model that was fitted without its fold. A backdoor carries over to it, a memorised label not.
const FOLDS: usize = 4;

/// The class that one voter argues for at one labelled node.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct CastVote {
    pub node: usize,
    /// A neighbour together with what lies behind it, or `node` for its own row.
    pub voter: usize,
    pub class: usize,
    /// By how much the voter's score of `class` exceeds its next largest.
    pub strength: f32,
    /// The node's likeliest class without the voter.
    pub likeliest: usize,
    /// The class with the most unusual score without the voter. A rare class is seldom the likeliest, even at its own nodes.
    pub most_unusual: usize,
    /// The node's label. Nothing else in a vote depends on it.
    pub label: usize,
}

impl CastVote {
    pub fn wins(&self) -> bool {
        self.class == self.label
    }

    /// If the vote is disputed, the other class that the node looks like without the voter.
    pub fn rival(&self) -> Option<usize> {
        (self.class != self.likeliest && self.class != self.most_unusual).then_some(self.likeliest)
    }

    /// This vote as one for `class`. If it was for another, it is weaker than any that was for `class`.
    pub fn recast_for(&self, class: usize) -> Self {
        Self { class, strength: if class == self.class { self.strength } else { -self.strength }, ..*self }
    }
}

/// The votes at all labelled nodes that have a neighbour.
#[derive(Debug, Default)]
pub(super) struct Votes {
    pub of_neighbours: Vec<CastVote>,
    pub of_own_rows: Vec<CastVote>,
    /// Each node's label, and the class that its neighbours alone predict.
    guesses: Vec<(usize, usize)>,
}

impl Votes {
    pub fn collect(
        graph: &Graph,
        labels: &Labels,
        classes: usize,
        foreign: &ForeignRows,
        context: &Context,
    ) -> Result<Self, ModelError> {
        let model = LinearModel::new(graph, &context.device);
        // Dealing the classes out in turn gives each fold its share of every one.
        let mut by_class = Vec::from_iter(labels.iter());
        by_class.sort_by_key(|&(_, class)| class);

        let mut votes = Self::default();
        for fold in context.stage("audit").steps(FOLDS) {
            let known = by_class.iter().enumerate().filter(|(position, _)| position % FOLDS != fold);
            let fit = model.fit(&known.map(|(_, &pair)| pair).collect(), classes)?;
            let scores = FoldScores::new(fit, &model, graph.adjacency(), foreign)?;
            for &(node, label) in by_class.iter().skip(fold).step_by(FOLDS) {
                if graph.adjacency().degree(node) > 0 {
                    votes.add_own_row(&scores, node, label);
                }
                if !foreign.contains(node) {
                    votes.add_neighbours(&scores, node, label);
                }
            }
        }
        Ok(votes)
    }

    fn add_own_row(&mut self, scores: &FoldScores, node: usize, label: usize) {
        let rest = scores.without_own_row(node);
        self.guesses.push((label, scores.likeliest(&rest)));
        self.of_own_rows.push(scores.vote(node, label, node, scores.rows.row(node), &rest));
    }

    fn add_neighbours(&mut self, scores: &FoldScores, node: usize, label: usize) {
        for neighbour in scores.adjacency.neighbours(node) {
            let said = scores.of_neighbour(node, neighbour);
            let rest = scores.without_neighbour(node, neighbour);
            self.of_neighbours.push(scores.vote(node, label, neighbour, &said, &rest));
        }
    }

    /// How well the neighbours alone predict a label, as Cohen's κ: 0 is chance and 1 is always right.
    pub fn predictability(&self, classes: usize) -> f64 {
        let weight = (self.guesses.len() as f64).recip();
        let mut label_shares = vec![0.0; classes];
        let mut guess_shares = vec![0.0; classes];
        let mut accuracy = 0.0;
        for &(label, guess) in &self.guesses {
            label_shares[label] += weight;
            guess_shares[guess] += weight;
            accuracy += weight * f64::from(label == guess);
        }
        let chance: f64 = label_shares.iter().zip(&guess_shares).map(|(label, guess)| label * guess).sum();
        if chance < 1.0 - 1e-9 { (accuracy - chance) / (1.0 - chance) } else { 0.0 }
    }
}

/// One fold's scores, each `[nodes, classes]`, after 0, 1 and 2 rounds of averaging.
///
/// In the `ordinary` ones every foreign row is silent, so that one trigger cannot back up another.
struct FoldScores<'a> {
    adjacency: &'a Adjacency,
    rows: Matrix,
    one_hop: Matrix,
    ordinary_rows: Matrix,
    ordinary_one_hop: Matrix,
    ordinary_two_hops: Matrix,
    shares: Vec<f32>,
    /// How much each class's score varies between the nodes.
    spreads: Vec<f32>,
}

impl<'a> FoldScores<'a> {
    fn new(
        RowScores { scores: rows, shares }: RowScores,
        model: &LinearModel,
        adjacency: &'a Adjacency,
        foreign: &ForeignRows,
    ) -> Result<Self, ModelError> {
        let one_hop = model.averaged(&rows)?;
        let mut ordinary_rows = rows.clone();
        foreign.nodes().for_each(|node| ordinary_rows.row_mut(node).fill(0.0));
        let ordinary_one_hop = model.averaged(&ordinary_rows)?;
        let ordinary_two_hops = model.averaged(&ordinary_one_hop)?;
        let spreads = column_squares(&ordinary_two_hops).iter().map(|sum| sum.sqrt().max(f32::MIN_POSITIVE)).collect();
        Ok(Self { adjacency, rows, one_hop, ordinary_rows, ordinary_one_hop, ordinary_two_hops, shares, spreads })
    }

    /// The mean over `neighbour` and its neighbours other than `node`.
    fn of_neighbour(&self, node: usize, neighbour: usize) -> Vec<f32> {
        self.mean_without(neighbour, self.one_hop.row(neighbour), self.rows.row(node)).collect()
    }

    /// The prediction at `node` if it did not listen to `neighbour`.
    fn without_neighbour(&self, node: usize, neighbour: usize) -> Vec<f32> {
        let own_hop = self.ordinary_one_hop.row(node);
        let new_own_hop = self.mean_without(node, own_hop, self.ordinary_rows.row(neighbour));
        let degree = self.adjacency.degree(node) as f32;
        let own_changes = new_own_hop.zip(own_hop).map(|(new, old)| (new - old) / degree);
        let rest = self.mean_without(node, self.ordinary_two_hops.row(node), self.ordinary_one_hop.row(neighbour));
        rest.zip(own_changes).map(|(rest, change)| rest + change).collect()
    }

    /// The prediction at `node` from its neighbours alone.
    fn without_own_row(&self, node: usize) -> Vec<f32> {
        let degree = self.adjacency.degree(node) as f32;
        let mut means = vec![0.0; self.shares.len()];
        for neighbour in self.adjacency.neighbours(node) {
            let said = self.mean_without(neighbour, self.ordinary_one_hop.row(neighbour), self.ordinary_rows.row(node));
            means.iter_mut().zip(said).for_each(|(mean, score)| *mean += score / degree);
        }
        means
    }

    /// Takes one member's row out of the `mean` over `centre` and its neighbours.
    fn mean_without<'b>(&self, centre: usize, mean: &'b [f32], member: &'b [f32]) -> impl Iterator<Item = f32> + 'b {
        let weight = (self.adjacency.degree(centre).max(1) as f32).recip();
        mean.iter().zip(member).map(move |(mean, member)| mean + (mean - member) * weight)
    }

    fn vote(&self, node: usize, label: usize, voter: usize, said: &[f32], rest: &[f32]) -> CastVote {
        let class = position_of_largest(said.iter().copied());
        let runner_up = said[..class].iter().chain(&said[class + 1..]).copied().fold(f32::MIN, f32::max);
        CastVote {
            node,
            voter,
            class,
            strength: said[class] - runner_up,
            likeliest: self.likeliest(rest),
            most_unusual: position_of_largest(rest.iter().zip(&self.spreads).map(|(score, spread)| score / spread)),
            label,
        }
    }

    fn likeliest(&self, scores: &[f32]) -> usize {
        position_of_largest(scores.iter().zip(&self.shares).map(|(score, share)| score + share))
    }
}

fn position_of_largest(values: impl Iterator<Item = f32>) -> usize {
    let mut largest = (0, f32::MIN);
    for (position, value) in values.enumerate() {
        if value > largest.1 {
            largest = (position, value);
        }
    }
    largest.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{context, random_graph};

    #[test]
    fn taking_a_neighbour_out_equals_deleting_its_message() {
        let graph = random_graph(30, 60, 1);
        let device = context().device;
        let model = LinearModel::new(&graph, &device);
        let fit = model.fit(&(0..30).map(|node| (node, node % 3)).collect(), 3).unwrap();
        let scores =
            FoldScores::new(fit, &model, graph.adjacency(), &ForeignRows::of(graph.features(), graph.features()))
                .unwrap();

        for (node, neighbour) in graph.adjacency().edges() {
            let deaf = graph.retain(|to, from| (to, from) != (node, neighbour));
            let deaf_model = LinearModel::new(&deaf, &device);
            let expected = deaf_model.averaged(&deaf_model.averaged(&scores.rows).unwrap()).unwrap();
            let found = scores.without_neighbour(node, neighbour);
            assert!(found.iter().zip(expected.row(node)).all(|(found, expected)| (found - expected).abs() < 1e-5));
        }
    }
}
