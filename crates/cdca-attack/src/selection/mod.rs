//! Host selection.

mod benign;
mod clusters;

use cdca_graph::TrainingSet;
use cdca_graph::scores::{ranking, softmax};
use cdca_models::Context;
use rand::seq::SliceRandom;

pub(crate) use self::benign::Benign;
use self::benign::View;
use crate::{AttackConfig, AttackError, Selection};

/// Chooses `config.budget` hosts from the pool by `config.selection`.
pub fn select_hosts(
    config: &AttackConfig,
    set: &TrainingSet,
    target: usize,
    context: &Context,
) -> Result<Vec<usize>, AttackError> {
    config.validate()?;
    select_with(&Benign::new(config, set, context), config, set, target, context)
}

pub(crate) fn select_with(
    benign: &Benign<'_>,
    config: &AttackConfig,
    set: &TrainingSet,
    target: usize,
    context: &Context,
) -> Result<Vec<usize>, AttackError> {
    let enough = |pool: &[usize], which| match pool.len() {
        available if available < config.budget => {
            Err(AttackError::BudgetTooLarge { budget: config.budget, available, which })
        }
        _ => Ok(()),
    };
    let mut pool = set.pool();
    enough(&pool, "nodes: those in no part of the split")?;
    if !config.hosts_in_target_class {
        let predicted = &benign.view()?.predicted;
        pool.retain(|&node| predicted[node] != target);
        enough(&pool, "nodes that do not already look like the target class")?;
    }
    let mut rng = context.seed.stream("hosts").rng();
    let by_degree = |pool: &[usize], scores: Vec<f32>| -> Vec<f32> {
        let degrees = min_max(pool.iter().map(|&node| set.graph.adjacency().degree(node) as f32).collect());
        scores.iter().zip(degrees).map(|(score, degree)| score - config.degree_weight as f32 * degree).collect()
    };
    let mut hosts = match config.selection {
        Selection::Random => {
            pool.shuffle(&mut rng);
            pool
        }
        // Eq. 4: S(v) = minmax ‖z_v − mean of z over v's neighbours‖ − minmax deg v.
        Selection::Outlier => {
            pool.retain(|&node| set.graph.adjacency().degree(node) > 0);
            enough(&pool, "eligible nodes that have a neighbour")?;
            let view = benign.view()?;
            let distances = pool.iter().map(|&node| distance_from_neighbours(&view, set, node)).collect();
            highest_first(&pool, &by_degree(&pool, min_max(distances)))
        }
        Selection::Cluster => {
            let distances = clusters::distances_to_centres(&benign.view()?.embedding, set.classes, &mut rng);
            highest_first(&pool, &by_degree(&pool, min_max(pool.iter().map(|&node| -distances[node]).collect())))
        }
        Selection::Entropy => {
            let view = benign.view()?;
            let entropies: Vec<f32> = pool.iter().map(|&node| entropy(view.logits.row(node))).collect();
            let mut ranked = highest_first(&pool, &entropies);
            // Round robin: each class's first, then each class's second, and so on.
            let (mut taken, mut turn) = (vec![0; set.classes], vec![0; set.graph.nodes()]);
            for &node in &ranked {
                turn[node] = taken[view.predicted[node]];
                taken[view.predicted[node]] += 1;
            }
            ranked.sort_by_key(|&node| turn[node]);
            ranked
        }
    };
    hosts.truncate(config.budget);
    Ok(hosts)
}

fn distance_from_neighbours(view: &View, set: &TrainingSet, node: usize) -> f32 {
    let neighbours = set.graph.adjacency().neighbours(node);
    let (mut mean, share) = (vec![0.0; view.embedding.width()], 1.0 / neighbours.len() as f32);
    for neighbour in neighbours {
        mean.iter_mut().zip(view.embedding.row(neighbour)).for_each(|(mean, value)| *mean += share * value);
    }
    clusters::squared_distance(view.embedding.row(node), &mean).sqrt()
}

fn entropy(logits: &[f32]) -> f32 {
    let log_sum = softmax(&mut logits.to_vec());
    logits.iter().map(|logit| (logit - log_sum).exp() * (log_sum - logit)).sum()
}

/// Rescales to 0..=1. Values that are all alike become 0.
fn min_max(values: Vec<f32>) -> Vec<f32> {
    let (low, high) = values.iter().fold((f32::MAX, f32::MIN), |(low, high), &value| (low.min(value), high.max(value)));
    values.into_iter().map(|value| if high > low { (value - low) / (high - low) } else { 0.0 }).collect()
}

pub(crate) fn highest_first(items: &[usize], scores: &[f32]) -> Vec<usize> {
    ranking(scores).into_iter().map(|at| items[at]).collect()
}
