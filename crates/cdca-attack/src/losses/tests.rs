use burn::tensor::{Device, Tensor};
use cdca_graph::synthetic::Citation;
use cdca_graph::{Matrix, Row, Seed, Split, SplitPreset};
use cdca_models::ops::download;
use cdca_models::{Context, Rows, Trainable};

use super::{Detector, Step, embedding};
use crate::learning::{LearnedTrigger, Problem, Scene, SubgraphGenerator, TriggerRows};
use crate::shape::TriggerShape;
use crate::{AttackConfig, Embedding, Negatives, Positives};

const TARGET: usize = 0;
const HOSTS: usize = 40;

/// Calls `check` with one step of an untrained generator on a 2-layer surrogate, and with a function that gives the
/// largest gradient of a loss in each of the generator's matrices.
fn with_step<T>(
    config: &AttackConfig,
    label: fn(usize) -> usize,
    check: impl FnOnce(&Step<'_>, &Detector, &dyn Fn(Tensor<1>) -> Vec<f32>) -> T,
) -> T {
    let dataset = Citation { nodes: 300, features: 80, classes: 3, ..Citation::default() }.generate(Seed(1));
    let set = &Split::draw(&dataset, SplitPreset::Paper, Seed(0)).unwrap().training;
    let (hosts, pseudo_labels) = (&set.pool()[..HOSTS], &Vec::from_iter((0..set.graph.nodes()).map(label)));
    let (problem, context) =
        (Problem { config, set, target: TARGET, hosts, pseudo_labels }, Context::new(Device::flex(), Seed(0)));
    let LearnedTrigger { generator, surrogate } =
        LearnedTrigger::<SubgraphGenerator>::new(config, set, &context).unwrap();
    let (scene, tracked) = (Scene::new(&problem, hosts, &generator, &surrogate), generator.tracked());
    let largest_gradients = |loss: Tensor<1>| {
        let gradients = loss.backward();
        let largest = |weights: &Tensor<2>| weights.grad(&gradients).map_or(0.0, |grad| grad.abs().max().into_scalar());
        tracked.clone().weights_mut().tensors().iter().map(largest).collect()
    };
    let detector = Detector::new(config.detector, set, &context).unwrap();
    check(&Step::new(&problem, &scene, &tracked, &surrogate), &detector, &largest_gradients)
}

fn every_third(node: usize) -> usize {
    node % 3
}

fn all_terms() -> AttackConfig {
    AttackConfig { consistency: 1.0, enhancement: 1.0, ..AttackConfig::default() }
}

#[test]
fn every_term_gives_the_generator_a_gradient_with_two_layers() {
    type Term = fn(&Step<'_>, &Detector) -> Tensor<1>;
    let terms: [(&str, Term); 7] = [
        ("attack", |step, _| step.attack_loss()),
        ("contrast", |step, _| step.neighbour_contrast().unwrap().unwrap()),
        ("suppression", |step, _| step.probability_suppression().unwrap()),
        ("consistency", |step, _| step.neighbour_consistency().unwrap()),
        ("enhancement", |step, _| step.enhancement().unwrap().unwrap()),
        ("hinge", |step, _| step.similarity_hinge()),
        ("detector", |step, detector| step.loss_of_being_caught(detector)),
    ];
    for (name, term) in terms {
        let largest = with_step(&all_terms(), every_third, |step, detector, gradients| gradients(term(step, detector)));
        // The last matrix makes the edges, which the two terms on the rows alone do not read.
        let reached = if matches!(name, "hinge" | "detector") { &largest[..3] } else { &largest[..] };
        assert!(reached.iter().all(|&gradient| gradient > 1e-8), "{name}: {largest:?}");
    }
}

#[test]
fn the_literal_embedding_leaves_the_contrast_without_a_gradient() {
    let config = AttackConfig { embedding: Embedding::Hidden, positives: Positives::Neighbours, ..all_terms() };
    let largest =
        with_step(&config, every_third, |step, _, gradients| gradients(step.neighbour_contrast().unwrap().unwrap()));
    assert_eq!(largest, [0.0; 4]);
}

fn cosine(a: &Matrix, row: usize, b: &Matrix, other: usize) -> f32 {
    Row::Dense(a.row(row)).cosine(Row::Dense(b.row(other)))
}

#[track_caller]
fn assert_is_mean(found: Tensor<1>, values: impl Iterator<Item = f32>) {
    let (found, values) = (found.into_scalar::<f32>(), Vec::from_iter(values));
    let expected = values.iter().sum::<f32>() / values.len() as f32;
    assert!(expected > 1e-3 && (found / expected - 1.0).abs() < 1e-3, "{found} against {expected}");
}

#[test]
fn the_collateral_terms_match_their_formulas() {
    let labellings: [fn(usize) -> usize; 2] = [every_third, |_| TARGET + 1];
    for label in labellings {
        with_step(&AttackConfig { negatives: Negatives::Pseudo, ..all_terms() }, label, |step, _, _| {
            let passes = [&step.triggered, step.untriggered.as_ref().unwrap()];
            let [z, z0] =
                passes.map(|pass| download(embedding(step.problem.config, &pass.field, &pass.states)).unwrap());
            let all = 0..step.scene.neighbours.len();
            let (negatives, clean): (Vec<_>, Vec<_>) =
                all.clone().partition(|&u| label(step.scene.neighbours[u]) == TARGET);

            let contrast = clean.iter().map(|&u| {
                let positive = cosine(&z, HOSTS + u, &z0, u) / 0.1;
                let against: f32 = negatives.iter().map(|&w| (cosine(&z, HOSTS + u, &z, HOSTS + w) / 0.1).exp()).sum();
                if negatives.is_empty() { 10.0 - positive } else { -(positive.exp() / (positive.exp() + against)).ln() }
            });
            assert_is_mean(step.neighbour_contrast().unwrap().unwrap(), contrast);

            let [p, p0] = passes.map(|pass| download(burn::tensor::activation::softmax(pass.logits(), 1)).unwrap());
            let excess = clean.iter().map(|&u| (p.row(HOSTS + u)[TARGET] - 0.1).max(0.0));
            assert_is_mean(step.probability_suppression().unwrap(), excess);
            let divergence =
                |u: usize| p0.row(u).iter().zip(p.row(HOSTS + u)).map(|(p0, p)| 100.0 * p0 * (p0 / p).ln()).sum();
            assert_is_mean(step.neighbour_consistency().unwrap() * 100.0, all.map(divergence));
        });
    }
}

#[test]
fn the_hinge_matches_its_formula() {
    let mut config = all_terms();
    // Without a bias, some inner edges are present and some are not.
    (config.generator.edge_bias, config.similarity.threshold) = (0.0, 0.9);
    with_step(&config, every_third, |step, _, _| {
        let [rows, hosts, edges] =
            [step.triggers.dense(), step.scene.site.dense_rows(), step.triggers.edges.clone().unwrap()]
                .map(|x| download(x).unwrap());
        assert!(edges.values().contains(&0.0) && edges.values().contains(&1.0));
        let pairs = (0..HOSTS).flat_map(|host| TriggerShape::pairs(3).map(move |(a, b)| (3 * host + a, 3 * host + b)));
        let inner =
            pairs.zip(edges.values()).filter(|(_, edge)| **edge == 1.0).map(|((a, b), _)| cosine(&rows, a, &rows, b));
        let cosines = (0..HOSTS).map(|host| cosine(&hosts, host, &rows, 3 * host)).chain(inner);
        assert_is_mean(step.similarity_hinge(), cosines.map(|cosine| (0.9 - cosine).max(0.0)));
    });
}

#[test]
fn factored_rows_project_like_dense_ones() {
    with_step(&all_terms(), every_third, |step, _, _| {
        assert!(matches!(*step.triggers.rows, TriggerRows::Factored(_)));
        let weights = cdca_models::ops::upload(
            Matrix::from_fn(80, 5, |row, column| ((row * 7 + column) as f32).sin()),
            &Device::flex(),
        );
        let difference = step.triggers.rows.project(&weights) - step.triggers.dense().matmul(weights);
        assert!(difference.abs().max().into_scalar::<f32>() < 1e-5);
    });
}
