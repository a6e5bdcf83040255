use burn::tensor::{Device, Tensor};
use cdca_graph::{Adjacency, Graph, Matrix, Overlay, Rng, Seed, Split, SplitPreset};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

use super::radius::radii;
use super::*;
use crate::ops::{cross_entropy_to, gather};
use crate::{Adam, Backend, Context, LabelLoss, Trainer, VictimConfig, Weights};

fn device() -> Device {
    Backend::Cpu.open().unwrap().device
}

fn beliefs(adjacency: &Adjacency, scores: &Matrix, cap: f32) -> Matrix {
    let vote = Vote::new(adjacency, &Vec::from_iter(0..adjacency.nodes()));
    download(vote.beliefs(upload(scores.clone(), &device()), Say { cap, own_weight: 1.0 })).unwrap()
}

/// The formula as it is written, in `f64`.
fn by_definition(adjacency: &Adjacency, scores: &Matrix, cap: f32, node: usize) -> Vec<f64> {
    let own = |node: usize| Vec::from_iter(scores.row(node).iter().copied().map(f64::from));
    let plus = |sum: Vec<f64>, term: Vec<f64>| Vec::from_iter(sum.iter().zip(term).map(|(sum, term)| sum + term));
    let message = |input: Vec<f64>| {
        let best = input.iter().copied().fold(f64::MIN, f64::max);
        let total: f64 = input.iter().map(|score| (score - best).exp()).sum();
        Vec::from_iter(input.iter().map(|score| (f64::from(cap).exp_m1() * (score - best).exp() / total).ln_1p()))
    };
    let from = |sender: usize| {
        let others = adjacency.neighbours(sender).filter(|&other| other != node);
        message(others.map(|other| message(own(other))).fold(own(sender), plus))
    };
    adjacency.neighbours(node).map(from).fold(own(node), plus)
}

fn random_edges(nodes: usize, count: usize, rng: &mut Rng) -> Vec<(usize, usize)> {
    (0..count).map(|_| (rng.random_range(0..nodes), rng.random_range(0..nodes))).collect()
}

/// A trigger for node 0 of a small graph. Any scores are allowed on it, which is more than any features could give.
struct Search {
    adjacency: Adjacency,
    original_scores: Matrix,
    cap: f32,
}

impl Search {
    /// The lead of `rival` over `class` at node 0, after gradient descent on the scores of the new nodes.
    fn best_lead(&self, class: usize, rival: usize, rng: &mut Rng) -> f32 {
        let new_nodes = self.adjacency.nodes() - self.original_scores.rows();
        let mut trigger = Weights::default();
        trigger.push(
            "scores",
            Matrix::from_fn(new_nodes, self.original_scores.width(), |_, _| rng.random()),
            &device(),
        );
        let vote = Vote::new(&self.adjacency, &[0]);
        let belief = |trigger: &Weights| {
            let scores = vec![upload(self.original_scores.clone(), &device()), trigger["scores"].clone()];
            gather(
                vote.beliefs(Tensor::cat(scores, 0), Say { cap: self.cap, own_weight: 1.0 }).transpose(),
                [rival, class],
            )
            .transpose()
        };
        let mut adam = Adam::new("trigger", 1.0, 0.0);
        for _ in 0..25 {
            adam.step(&mut trigger, |trigger| Ok(cross_entropy_to(belief(trigger), 0).sum())).unwrap();
        }
        let pair = download(belief(&trigger)).unwrap();
        pair.values()[0] - pair.values()[1]
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(150)
    })]

    #[test]
    fn the_vote_follows_its_formula(
        (nodes, edges, classes) in (1..40usize, 0..400usize, 1..6usize),
        (cap, one_way, seed) in (0.0..8.0f32, any::<bool>(), any::<u64>()),
    ) {
        let mut rng = Seed(seed).rng();
        let adjacency = Adjacency::from_edges(nodes, random_edges(nodes, edges, &mut rng)).unwrap();
        let adjacency = adjacency.retain(|_, _| !one_way || rng.random_bool(0.6));
        let scores = Matrix::from_fn(nodes, classes, |_, _| rng.random_range(-8.0..0.0));
        let found = beliefs(&adjacency, &scores, cap);
        for node in 0..nodes {
            for (&found, expected) in found.row(node).iter().zip(by_definition(&adjacency, &scores, cap, node)) {
                prop_assert!((f64::from(found) - expected).abs() < 2e-4, "{found} against {expected}");
            }
        }
    }

    #[test]
    fn an_optimiser_cannot_beat_the_radius_and_does_beat_one_edge_more(
        (nodes, edges, classes) in (1..10usize, 0..16usize, 2..5usize),
        (cap, seed) in (0.2..3.0f32, any::<u64>()),
    ) {
        let mut rng = Seed(seed).rng();
        let edges = random_edges(nodes, edges, &mut rng);
        let clean = Adjacency::from_edges(nodes, edges.clone()).unwrap();
        let original_scores = Matrix::from_fn(nodes, classes, |_, _| rng.random_range(-6.0..0.0));
        let before = beliefs(&clean, &original_scores, cap);
        let (class, radius) = (before.argmax()[0], radii(&clean, &before, cap)[0]);

        // Edge `i` ties new node `i` to `anchors[i]`. Three more new nodes are wired among them at random.
        let mut best_lead = |anchors: Vec<usize>| {
            let size = anchors.len() + 3;
            let inner = random_edges(size, 2 * size, &mut rng).into_iter().map(|(a, b)| (nodes + a, nodes + b));
            let all = edges.iter().copied().chain(anchors.into_iter().zip(nodes..)).chain(inner);
            let adjacency = Adjacency::from_edges(nodes + size, all).unwrap();
            let search = Search { adjacency, original_scores: original_scores.clone(), cap };
            let rivals = (0..classes).filter(|&rival| rival != class);
            rivals.map(|rival| search.best_lead(class, rival, &mut rng)).fold(f32::MIN, f32::max)
        };
        let around = Vec::from_iter(clean.neighbours(0).chain([0]));
        prop_assert!(best_lead(vec![0; radius]) < 0.0);
        prop_assert!(best_lead(around.iter().copied().cycle().take(radius).collect()) < 0.0);
        prop_assert!(best_lead(vec![around[0]; radius]) < 0.0);
        // The radius is tight, and the search is strong enough to show it.
        prop_assert!(best_lead(vec![0; radius + 1]) > -0.05);
    }
}

#[test]
fn rounding_at_a_hub_stays_far_below_one_message() {
    // Equal terms are the worst case for a long sum: each rounds the same way.
    let leaves = 30_000;
    let star = Adjacency::from_edges(leaves + 1, (1..=leaves).map(|leaf| (0, leaf))).unwrap();
    let scores = Matrix::from_fn(leaves + 1, 2, |_, class| -0.3 * class as f32);
    let found = beliefs(&star, &scores, 1.0);
    for (&found, expected) in found.row(0).iter().zip(by_definition(&star, &scores, 1.0, 0)) {
        assert!((f64::from(found) - expected).abs() < 0.02, "{found} against {expected}");
    }
}

#[test]
fn a_gap_of_exactly_two_caps_certifies_one_edge_and_a_tie_none() {
    let lone = Adjacency::from_edges(3, []).unwrap();
    let beliefs = Matrix::new(3, 2, vec![0.0, -1.0, 0.0, -1.01, 0.0, 0.0]).unwrap();
    assert_eq!(radii(&lone, &beliefs, 0.5), [1, 2, 0]);
    assert_eq!(radii(&lone, &beliefs, 0.0), [usize::MAX, usize::MAX, 0]);
}

#[test]
fn rows_that_overflow_the_student_move_no_certified_node() {
    let dataset = cdca_graph::load("demo").unwrap();
    let set = Split::draw(&dataset, SplitPreset::Paper, Seed(0)).unwrap().training;
    let context = Context::new(device(), Seed(0));
    let teacher = Trainer::gcn(VictimConfig { epochs: 50, ..VictimConfig::default() }).unwrap();
    let loss = LabelLoss::new(&set.labelled, false, &context.device);
    let recipe = VoteRecipe { cap: Cap::Given(1.0), ..VoteRecipe::default() };
    let model = recipe.fit(&teacher.fit(&set, &context).unwrap(), &set, &|logits| loss.of(logits), &context).unwrap();

    let graph: &Graph = &dataset.graph;
    let (before, radii) = (model.predict(graph).unwrap(), model.radii(graph).unwrap().unwrap());
    for (host, value) in [(0, f32::MAX), (1, f32::MIN), (2, 1e20)] {
        let rows = Matrix::from_fn(1, graph.features().width(), |_, _| value);
        let scores = model.scores(&graph.with(&Overlay::subgraph(rows, vec![(host, graph.nodes())])).unwrap()).unwrap();
        assert!(scores.values().iter().all(|score| score.is_finite()));
        let after = scores.argmax();
        assert!((0..graph.nodes()).all(|node| radii[node] == 0 || after[node] == before[node]));
    }
    assert!(2 * radii.iter().filter(|&&radius| radius > 0).count() > graph.nodes());
}
