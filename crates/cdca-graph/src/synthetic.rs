//! Generated graphs, for trying things out and for tests.

use std::collections::BTreeSet;

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::Distribution;
use rand_distr::weighted::WeightedAliasIndex;

use crate::{Adjacency, Csr, Dataset, Graph, Rng, Seed};

/// A citation-like graph: a degree-corrected block model whose nodes are bags of words.
///
/// The default is the `demo` data set. A size of 0 counts as 1.
///
/// ```
/// use cdca_graph::{Seed, synthetic::Citation};
///
/// let small = Citation { nodes: 200, features: 60, classes: 3, ..Citation::default() }.generate(Seed(1));
/// assert!(small.synthetic && small.graph.nodes() == 200);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Citation {
    /// The number of nodes.
    pub nodes: usize,
    /// The size of the vocabulary. Word `w` is on the topic of class `w % classes`.
    pub features: usize,
    /// The number of classes, which have equal sizes.
    pub classes: usize,
    /// The mean degree, before duplicate edges are dropped. Each node has an edge, so below 2 it has no effect.
    pub mean_degree: f64,
    /// The share of edges that join two nodes of one class.
    pub homophily: f64,
    /// The mean number of words that a node draws.
    pub words: usize,
    /// The share of those drawn from its class's topic. The others are drawn from all topics alike.
    pub topic_share: f64,
}

impl Default for Citation {
    fn default() -> Self {
        Self { nodes: 1500, features: 300, classes: 5, mean_degree: 4.0, homophily: 0.8, words: 16, topic_share: 0.17 }
    }
}

impl Citation {
    /// Draws a data set, called `synthetic` and marked so.
    pub fn generate(&self, seed: Seed) -> Dataset {
        let (nodes, features) = (self.nodes.max(1), self.features.max(1));
        let sized = Self { nodes, features, classes: self.classes.clamp(1, nodes), words: self.words.max(1), ..*self };
        let mut labels: Vec<usize> = (0..nodes).map(|node| node % sized.classes).collect();
        labels.shuffle(&mut seed.stream("labels").rng());
        let adjacency = sized.citations(&labels, &mut seed.stream("edges").rng());
        let words = sized.bags_of_words(&labels, &mut seed.stream("words").rng());
        let graph = Graph::new(adjacency, words.into()).expect("one finite row for each node");
        let names = (0..sized.classes).map(|class| class.to_string()).collect();
        let dataset = Dataset::new("synthetic", graph, labels.into_iter().map(Some).collect(), names);
        Dataset { synthetic: true, ..dataset.expect("one label for each node") }
    }

    /// Every node cites once, and random nodes cite the rest. The k-th node of a class is cited in proportion to k^-0.6.
    fn citations(&self, labels: &[usize], rng: &mut Rng) -> Adjacency {
        let mut members = vec![Vec::new(); self.classes];
        labels.iter().enumerate().for_each(|(node, &class)| members[class].push(node));
        members.iter_mut().for_each(|nodes| nodes.shuffle(rng));
        let fame: Vec<_> = members.iter().map(|nodes| power_law(nodes.len(), 0.6)).collect();
        let count = self.nodes.max((self.nodes as f64 * self.mean_degree / 2.0) as usize);
        let cite = |edge: usize| {
            let citing = if edge < self.nodes { edge } else { rng.random_range(0..self.nodes) };
            let stays = self.classes == 1 || rng.random::<f64>() < self.homophily;
            let class = (labels[citing] + if stays { 0 } else { rng.random_range(1..self.classes) }) % self.classes;
            (citing, members[class][fame[class].sample(rng)])
        };
        let edges: Vec<_> = (0..count).map(cite).collect();
        Adjacency::from_edges(self.nodes, edges.iter().copied()).expect("edges among the graph's own nodes")
    }

    fn bags_of_words(&self, labels: &[usize], rng: &mut Rng) -> Csr {
        let frequency = power_law(self.features.div_ceil(self.classes), 0.5);
        let bag = |&class: &usize| {
            let length = rng.random_range(self.words.div_ceil(2)..=self.words * 3 / 2);
            let word = |_| {
                let on_topic = rng.random::<f64>() < self.topic_share;
                let topic = if on_topic { class } else { rng.random_range(0..self.classes) };
                (frequency.sample(rng) * self.classes + topic) % self.features
            };
            (0..length).map(word).collect::<BTreeSet<_>>().into_iter().map(|word| (word, 1.0))
        };
        Csr::from_rows(self.features, labels.iter().map(bag))
    }
}

/// The weights are whole numbers, so that the last digit of a platform's `powf` changes no draw.
fn power_law(ranks: usize, exponent: f64) -> WeightedAliasIndex<u64> {
    let weights = (1..=ranks).map(|rank| (1e6 * (rank as f64).powf(-exponent)).round() as u64 + 1);
    WeightedAliasIndex::new(weights.collect()).expect("at least one positive weight")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_looks_like_a_citation_graph() {
        let data = Citation::default().generate(Seed(0));
        let adjacency = data.graph.adjacency();
        let edges = adjacency.edges().count() as f64;
        assert!((3.8..=4.0).contains(&(2.0 * edges / 1500.0)));
        assert!((0.77..0.83).contains(&data.homophily()));
        assert!((0..1500).any(|node| adjacency.degree(node) > 25));
        assert!(data.graph.features().rows().all(|row| (1..=24).contains(&row.entries().count())));
    }

    #[test]
    fn the_seed_decides_the_graph_at_any_size() {
        for size in [0, 1, 2, 7, 50] {
            let recipe = Citation { nodes: size * 2, features: size, classes: size / 2, ..Citation::default() };
            let [first, again, other] = [1, 1, 2].map(|seed| recipe.generate(Seed(seed)).fingerprint());
            assert_eq!(first, again);
            assert!(size < 7 || first != other);
        }
    }
}
