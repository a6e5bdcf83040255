use burn::tensor::activation::softmax;
use burn::tensor::{Device, Tensor};
use cdca_graph::synthetic::Citation;
use cdca_graph::{Matrix, Row, Seed, Split, SplitPreset};
use cdca_models::ops::{download, upload};
use cdca_models::{Context, Memo, Rows, Trainable};

use super::*;
use crate::learning::{LearnedTrigger, Problem, Step, StepInputs, TriggerRows};
use crate::shape::TriggerShape;
use crate::{Embedding, LearnedAttack, Rules};

const TARGET: usize = 0;
const HOSTS: usize = 40;

/// Gives the largest gradient of a loss in each of the generator's matrices.
type Gradients<'a> = &'a dyn Fn(Tensor<1>) -> Vec<f32>;

/// Calls `check` with one step of an untrained generator on a 2-layer surrogate. `label` gives the pseudo-labels.
fn with_step<T>(
    attack: &LearnedAttack,
    label: fn(usize) -> usize,
    check: impl FnOnce(&Step<'_>, Gradients<'_>) -> T,
) -> T {
    let dataset = Citation { nodes: 300, features: 80, classes: 3, ..Citation::default() }.generate(Seed(1));
    let set = Split::draw(&dataset, SplitPreset::Paper, Seed(0)).unwrap().training;
    let hosts = &set.pool()[..HOSTS];
    let pseudo_labels = &Vec::from_iter((0..set.graph.nodes()).map(label));
    let task = &Task::new(set, TARGET, Rules::default()).unwrap();
    let problem = Problem { task, hosts, pseudo_labels, embedding: attack.hosts.embedding, constants: Memo::default() };
    let LearnedTrigger { generator, surrogate } = attack.init(task, &context()).unwrap();
    let everything = Reads { neighbours: true, untriggered: true, labelled: true, dense_rows: false };
    let inputs = StepInputs::new(&problem, hosts, everything, &generator, &surrogate);
    let tracked = generator.tracked();
    let largest_gradients = |loss: Tensor<1>| {
        let gradients = loss.backward();
        let largest = |weights: &Tensor<2>| weights.grad(&gradients).map_or(0.0, |grad| grad.abs().max().into_scalar());
        tracked.clone().weights_mut().tensors().iter().map(largest).collect()
    };
    check(&Step::new(&problem, &inputs, &tracked, &surrogate), &largest_gradients)
}

fn context() -> Context {
    Context::new(Device::flex(), Seed(0))
}

fn every_third(node: usize) -> usize {
    node % 3
}

/// The places, in the list of neighbours, of those for which `keep(place)` holds.
fn neighbours_where(step: &Step<'_>, keep: impl Fn(usize) -> bool) -> Vec<usize> {
    (0..step.inputs.neighbours.len()).filter(|&place| keep(place)).collect()
}

fn value(term: &dyn LossTerm, step: &Step<'_>) -> Tensor<1> {
    term.loss(step).unwrap().unwrap()
}

#[test]
fn every_term_gives_the_generator_a_gradient_with_two_layers() {
    let mut attack = LearnedAttack::default();
    // The default start has a quieter first row and surer edges, and so smaller gradients.
    assert_every_term_has_a_gradient(&attack, 1e-10);
    attack.recipe.generator.anchor_scale = 0.4;
    attack.recipe.generator.edge_bias = 1.0;
    assert_every_term_has_a_gradient(&attack, 1e-8);
}

fn assert_every_term_has_a_gradient(attack: &LearnedAttack, above: f32) {
    let mut losses = Losses::default();
    losses.detector.weight = 1.0;
    let names = ["attack", "contrast", "suppression", "consistency", "hinge", "detector", "enhancement"];
    for (at, name) in names.into_iter().enumerate() {
        let largest = with_step(attack, every_third, |step, gradients| {
            gradients(value(&*losses.terms(step.problem.task, &context()).unwrap()[at], step))
        });
        // The last matrix makes the edges, which the two terms on the rows alone do not read.
        let reached = if matches!(name, "hinge" | "detector") { &largest[..3] } else { &largest[..] };
        assert!(reached.iter().all(|&gradient| gradient > above), "{name}: {largest:?}");
    }
}

#[test]
fn the_literal_embedding_leaves_the_contrast_without_a_gradient() {
    let attack = crate::methods::cdca_literal();
    assert_eq!(attack.hosts.embedding, Embedding::Hidden);
    let largest = with_step(&attack, every_third, |step, gradients| gradients(value(&attack.losses.contrast, step)));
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

/// The embeddings and the probabilities of a pass.
fn outputs(step: &Step<'_>, pass: &crate::learning::Pass) -> [Matrix; 2] {
    [step.problem.embedding.of(&pass.field, &pass.states), softmax(pass.logits(), 1)].map(|x| download(x).unwrap())
}

/// CDCA with triggers loud enough to flip some neighbours of an untrained surrogate.
fn loud() -> LearnedAttack {
    let mut attack = crate::methods::cdca();
    attack.recipe.generator.anchor_scale = 30.0;
    attack
}

#[test]
fn the_contrast_matches_its_formula_with_each_kind_of_positives_and_negatives() {
    with_step(&loud(), every_third, |step, _| {
        let [z, p] = outputs(step, &step.triggered);
        let [z0, p0] = outputs(step, step.untriggered.as_ref().unwrap());
        let [after, before] = [p.argmax(), p0.argmax()];
        let pseudo = |u: usize| every_third(step.inputs.neighbours[u]) == TARGET;
        let clean = neighbours_where(step, |u| !pseudo(u));
        let closeness = |u: usize, w: usize| (cosine(&z, HOSTS + u, &z, HOSTS + w) / 0.1).exp();

        for (kind, negatives) in [
            (Negatives::Flipped, neighbours_where(step, |u| after[HOSTS + u] == TARGET && before[u] != TARGET)),
            (Negatives::Predicted, neighbours_where(step, |u| after[HOSTS + u] == TARGET || pseudo(u))),
            (Negatives::Pseudo, neighbours_where(step, pseudo)),
        ] {
            assert!(!negatives.is_empty(), "{kind:?}");
            for positives in [Positives::Untriggered, Positives::Neighbours] {
                let expected = clean.iter().map(|&u| {
                    let others = clean.iter().filter(|&&w| w != u).map(|&w| closeness(u, w));
                    let positive = match positives {
                        Positives::Untriggered => (cosine(&z, HOSTS + u, &z0, u) / 0.1).exp(),
                        Positives::Neighbours => others.sum::<f32>() / (clean.len() - 1) as f32,
                    };
                    let against: f32 = negatives.iter().map(|&w| closeness(u, w)).sum();
                    -(positive / (positive + against)).ln()
                });
                let contrast = NeighbourContrast { positives, negatives: kind, ..NeighbourContrast::default() };
                assert_is_mean(value(&contrast, step), expected);
            }
        }
    });
}

#[test]
fn without_negatives_the_contrast_pulls_neighbours_back() {
    with_step(
        &LearnedAttack::default(),
        |_| TARGET + 1,
        |step, _| {
            let [z, _] = outputs(step, &step.triggered);
            let [z0, _] = outputs(step, step.untriggered.as_ref().unwrap());
            let expected = (0..step.inputs.neighbours.len()).map(|u| 10.0 - cosine(&z, HOSTS + u, &z0, u) / 0.1);
            let contrast = NeighbourContrast { negatives: Negatives::Pseudo, ..NeighbourContrast::default() };
            assert_is_mean(value(&contrast, step), expected);
        },
    );
}

#[test]
fn the_suppression_and_the_consistency_match_their_formulas() {
    with_step(&LearnedAttack::default(), every_third, |step, _| {
        let [_, p] = outputs(step, &step.triggered);
        let [_, p0] = outputs(step, step.untriggered.as_ref().unwrap());
        let clean = neighbours_where(step, |u| every_third(step.inputs.neighbours[u]) != TARGET);
        let excess = clean.iter().map(|&u| (p.row(HOSTS + u)[TARGET] - 0.1).max(0.0));
        assert_is_mean(value(&ProbabilitySuppression::default(), step), excess);
        let divergence =
            |u: usize| p0.row(u).iter().zip(p.row(HOSTS + u)).map(|(p0, p)| 100.0 * p0 * (p0 / p).ln()).sum();
        assert_is_mean(value(&Consistency::default(), step) * 100.0, (0..step.inputs.neighbours.len()).map(divergence));
    });
}

#[test]
fn each_form_of_the_attack_loss_matches_its_formula() {
    with_step(&LearnedAttack::default(), every_third, |step, _| {
        let [_, p] = outputs(step, &step.triggered);
        let loss = |target_loss| value(&AttackLoss { alpha: 1.0, target_loss }, step);
        let of_hosts = (0..HOSTS).map(|host| p.row(host)[TARGET]);
        assert_is_mean(loss(TargetLoss::Hosts), of_hosts.clone().map(|p| -p.ln()));
        assert_is_mean(loss(TargetLoss::Weighted), of_hosts.clone().map(|p| -p.ln() * (1.0 + (-p).exp())));
        let labelled = step.inputs.labelled_rows.iter().zip(&step.problem.task.set().labelled.classes);
        let of_labelled = labelled.map(|(&row, &class)| p.row(row)[class]);
        assert_is_mean(loss(TargetLoss::WithLabelled), of_hosts.chain(of_labelled).map(|p| -p.ln()));
    });
}

#[test]
fn the_enhancement_matches_its_formula() {
    with_step(&LearnedAttack::default(), every_third, |step, _| {
        let [_, p] = outputs(step, &step.triggered);
        let h = download(step.triggered.states[0].clone()).unwrap();
        let labelled = step.inputs.labelled_rows.iter().zip(&step.problem.task.set().labelled.classes);
        let (mut exemplars, others): (Vec<_>, Vec<_>) = labelled.partition(|&(_, &class)| class == TARGET);
        exemplars.sort_by(|a, b| p.row(*b.0)[TARGET].total_cmp(&p.row(*a.0)[TARGET]));
        let expected = (0..HOSTS).map(|host| {
            let closeness = |row: usize| cosine(&h, host, &h, row).exp();
            let against: f32 = others.iter().map(|(row, _)| closeness(**row)).sum();
            let contrast: f32 = exemplars[..10].iter().map(|(row, _)| (1.0 + against / closeness(**row)).ln()).sum();
            let among_hosts: f32 =
                (0..HOSTS).filter(|&other| other != host).map(|other| cosine(&h, host, &h, other)).sum();
            contrast / 10.0 - among_hosts / HOSTS as f32
        });
        assert_is_mean(value(&Enhancement::default(), step), expected);
    });
}

#[test]
fn the_hinge_matches_its_formula() {
    let mut attack = crate::methods::cdca();
    // Without a bias, some inner edges are present and some are not.
    attack.recipe.generator.edge_bias = 0.0;
    with_step(&attack, every_third, |step, _| {
        let [rows, hosts, edges] =
            [step.triggers.dense(), step.inputs.hosts.dense_rows(), step.triggers.edges.clone().unwrap()]
                .map(|x| download(x).unwrap());
        assert!(edges.values().contains(&0.0) && edges.values().contains(&1.0));
        let pairs = (0..HOSTS).flat_map(|host| TriggerShape::pairs(3).map(move |(a, b)| (3 * host + a, 3 * host + b)));
        let inner =
            pairs.zip(edges.values()).filter(|(_, edge)| **edge == 1.0).map(|((a, b), _)| cosine(&rows, a, &rows, b));
        let cosines = (0..HOSTS).map(|host| cosine(&hosts, host, &rows, 3 * host)).chain(inner);
        assert_is_mean(
            value(&SimilarityHinge { weight: 1.0, threshold: 0.9 }, step),
            cosines.map(|cosine| (0.9 - cosine).max(0.0)),
        );
    });
}

#[test]
fn the_hinge_has_the_gradient_of_its_formula() {
    let hinge = SimilarityHinge { weight: 1.0, threshold: 0.9 };
    let ours = with_step(&LearnedAttack::default(), every_third, |step, gradients| gradients(value(&hinge, step)));
    let plain = with_step(&LearnedAttack::default(), every_third, |step, gradients| {
        let unit = |rows: Tensor<2>| rows.clone() / rows.square().sum_dim(1).sqrt();
        let rows = unit(step.triggers.dense()).reshape([HOSTS, 3, 80]);
        let row = |node: usize| rows.clone().narrow(1, node, 1).reshape([HOSTS, 80]);
        let edges = TriggerShape::pairs(3).map(|(a, b)| row(a) * row(b));
        let edges = edges.chain([row(0) * unit(step.inputs.hosts.dense_rows())]);
        gradients((Tensor::cat(edges.collect(), 0).sum_dim(1).neg() + 0.9).clamp_min(0.0).mean())
    });
    for (ours, plain) in ours.into_iter().zip(plain).take(3) {
        assert!((ours / plain - 1.0).abs() < 1e-3, "{ours} against {plain}");
    }
}

#[test]
fn factored_rows_project_like_dense_ones() {
    with_step(&LearnedAttack::default(), every_third, |step, _| {
        assert!(matches!(*step.triggers.rows, TriggerRows::Factored(_)));
        let weights = upload(Matrix::from_fn(80, 5, |row, column| ((row * 7 + column) as f32).sin()), &Device::flex());
        let difference = step.triggers.rows.project(&weights) - step.triggers.dense().matmul(weights);
        assert!(difference.abs().max().into_scalar::<f32>() < 1e-5);
    });
}

#[test]
fn the_memory_estimate_covers_the_matrices_of_pairs() {
    let workload = Workload { nodes: 1.7e6, messages: 25e6, classes: 40.0, labelled: 3.4e5, ..Workload::default() };
    let hosts = 5800.0;
    let largest = |losses: Losses| losses.needs(&workload, hosts, 3.0 * hosts).largest_tensor as f64 / 4.0;
    assert!(largest(crate::methods::dpgba().losses) >= hosts * workload.labelled);
    assert!(largest(crate::methods::cdca_literal().losses) >= (13.0 * hosts).powi(2));
    assert_eq!(largest(Losses::unconstrained()), 0.0);
}
