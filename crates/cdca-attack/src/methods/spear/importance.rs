//! SAGE values (Covert, Lundberg and Lee 2020): the Shapley value of each feature for an MLP's loss.

use cdca_graph::scores::{ranking, softmax};
use cdca_graph::{Labels, Matrix, Rng, TrainingSet};
use cdca_models::ops::download;
use cdca_models::{Context, ModelError, Trainer};
use rand::RngExt;
use rand::seq::SliceRandom;

const ORDERINGS: usize = 8192;

/// All features, the most important first.
///
/// Each sample starts from a random row and reveals a labelled node's features in a random order. A feature is
/// credited with the drop in squared error that it brings. Only the labels that the attacker knows are used.
pub(super) fn features_by_importance(
    trainer: &Trainer,
    set: &TrainingSet,
    context: &Context,
) -> Result<Vec<usize>, ModelError> {
    // Without edges, a GCN is an MLP.
    let unlinked = TrainingSet { graph: set.graph.retain(|_, _| false), ..set.clone() };
    let mlp = trainer.fit(&unlinked, context)?;
    let weights = |name: &str| download(mlp.weights()[name].clone());
    let (first, first_bias) = (weights("layers.0.weight")?, weights("layers.0.bias")?);
    let (last, last_bias) = (weights("layers.1.weight")?, weights("layers.1.bias")?);

    let (features, mut rng) = (set.graph.features(), context.seed.stream("orderings").rng());
    let mut values = vec![0.0; features.width()];
    for (node, class) in samples(&set.labelled, &mut context.seed.stream("samples").rng()) {
        let rows = features.to_matrix(&[rng.random_range(0..features.nodes()), node]);
        let (background, revealed) = (rows.row(0), rows.row(1));
        let mut hidden = first_bias.values().to_vec();
        let mut differing = Vec::new();
        for (column, &value) in background.iter().enumerate() {
            if value != 0.0 {
                add_scaled(&mut hidden, value, first.row(column));
            }
            if value != revealed[column] {
                differing.push(column);
            }
        }
        differing.shuffle(&mut rng);
        let mut error = squared_error(&hidden, &last, &last_bias, class);
        for column in differing {
            add_scaled(&mut hidden, revealed[column] - background[column], first.row(column));
            let before = std::mem::replace(&mut error, squared_error(&hidden, &last, &last_bias, class));
            values[column] += before - error;
        }
    }
    Ok(ranking(&values))
}

/// A labelled node for each ordering. All get their turn, and where they are too many a random part of them does.
fn samples(labelled: &Labels, rng: &mut Rng) -> Vec<(usize, usize)> {
    let mut all = Vec::from_iter(labelled.iter());
    all.shuffle(rng);
    all.into_iter().cycle().take(ORDERINGS).collect()
}

fn add_scaled(sum: &mut [f32], factor: f32, row: &[f32]) {
    sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += factor * value);
}

/// Of the softmax output against the one-hot class, given the hidden layer before its ReLU.
fn squared_error(hidden: &[f32], last: &Matrix, bias: &Matrix, class: usize) -> f32 {
    let mut scores = bias.values().to_vec();
    for (unit, &value) in hidden.iter().enumerate().filter(|(_, value)| **value > 0.0) {
        add_scaled(&mut scores, value, last.row(unit));
    }
    softmax(&mut scores);
    scores.iter().enumerate().map(|(at, score)| (score - f32::from(at == class)).powi(2)).sum()
}

#[cfg(test)]
mod tests {
    use cdca_graph::Seed;

    use super::*;

    #[test]
    fn a_class_at_the_end_of_a_sorted_file_has_its_share_of_the_samples() {
        let labelled = Labels::from_iter((0..2 * ORDERINGS).map(|node| (node, node / ORDERINGS)));
        let late = samples(&labelled, &mut Seed(0).rng()).into_iter().filter(|&(_, class)| class == 1).count();
        assert!(late.abs_diff(ORDERINGS / 2) < ORDERINGS / 20, "{late}");
    }
}
