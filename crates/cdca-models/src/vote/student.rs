use burn::tensor::{Device, Tensor};
use cdca_graph::{Features, GraphError, Labels, Matrix, Row, TrainingSet};
use serde::{Deserialize, Serialize};

use crate::ops::{column, download, row_dots};
use crate::{Adam, Context, FeatureRows, LabelLoss, Loss, Mlp, ModelError, ScaledRows, SettingError};

/// How far below a node's best score another may lie. The bound on rounding needs one.
pub(super) const SCORE_RANGE: f32 = 40.0;

/// The size of a [`Student`] and how it is trained.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct StudentConfig {
    /// The width of its hidden layer.
    pub hidden: usize,
    /// The number of full-batch steps.
    pub epochs: usize,
    /// Adam's learning rate.
    pub learning_rate: f64,
    /// The weight decay times the number of nodes that it learns from. The more there are, the less it overfits.
    pub penalty: f64,
}

impl Default for StudentConfig {
    fn default() -> Self {
        Self { hidden: 64, epochs: 80, learning_rate: 0.02, penalty: 2.0 }
    }
}

impl StudentConfig {
    pub(super) fn check(&self) -> Result<(), SettingError> {
        SettingError::within("hidden", self.hidden, 1..=65_536)?;
        SettingError::within("epochs", self.epochs, 1..=1_000_000)?;
        SettingError::positive("learning_rate", self.learning_rate)?;
        SettingError::non_negative("penalty", self.penalty)
    }
}

/// An MLP that has learned to predict from a node's own row what a teacher predicts from the graph.
///
/// It reads a row `x` as `x √2 / √(‖x‖² + n²)`, where `n` is the median norm in training. No information is lost,
/// and large trigger rows in the training graph do not drown the real ones.
#[derive(Debug, Clone)]
pub struct Student {
    mlp: Mlp,
    features: usize,
    usual_norm: f32,
    device: Device,
}

impl Student {
    /// Trains down `loss` on the labelled nodes, and towards the classes that the teacher `predicted` on the pool.
    /// Those give wider gaps than its probabilities would, and so larger radii.
    ///
    /// It never sees the validation nodes, so that they can stand for new nodes when the cap is chosen.
    pub(super) fn distil(
        config: &StudentConfig,
        set: &TrainingSet,
        predicted: &[usize],
        loss: Loss<'_>,
        context: &Context,
    ) -> Result<Self, ModelError> {
        let (features, device) = (set.graph.features(), &context.device);
        let widths = [features.width(), config.hidden, set.classes];
        let mlp = Mlp::new(&widths, &mut context.seed.rng(), device);
        let mut student = Self { mlp, features: widths[0], usual_norm: median_norm(features), device: device.clone() };

        // Where the teacher has no edge to go by, or a defense has cut them all, it has nothing to teach.
        let mut pool = set.pool();
        pool.retain(|&node| set.graph.adjacency().degree(node) > 0);
        let taught = Labels::from_iter(pool.iter().map(|&node| (node, predicted[node])));
        let lesson =
            (!pool.is_empty()).then(|| (student.read(features, &pool), LabelLoss::new(&taught, false, device)));
        let labelled_rows = student.read(features, &set.labelled.nodes);
        let examples = (pool.len() + set.labelled.nodes.len()) as f64;
        let pool_share = pool.len() as f64 / examples;

        let mut adam = Adam::new("student", config.learning_rate, config.penalty / examples);
        for _ in context.steps(config.epochs) {
            adam.step(&mut student.mlp, |mlp| {
                let mut total = loss(mlp.forward(&labelled_rows)) * (1.0 - pool_share);
                if let Some((pool_rows, pool_loss)) = &lesson {
                    total = total + pool_loss.of(mlp.forward(pool_rows)) * pool_share;
                }
                Ok(total)
            })?;
        }
        adam.check()?;
        Ok(student)
    }

    /// Where its weights live.
    pub fn device(&self) -> Device {
        self.device.clone()
    }

    /// The scores of every row: at most 0, and finite even for a row that is large enough to overflow.
    pub fn scores(&self, features: &Features) -> Result<Matrix, ModelError> {
        GraphError::expect_count("features for this model", self.features, features.width())?;
        let mut scores = download(self.mlp.forward(&self.read(features, &Vec::from_iter(0..features.nodes()))))?;
        for node in 0..scores.rows() {
            let row = scores.row_mut(node);
            let best = row.iter().copied().fold(f32::MIN, f32::max);
            // `max` drops a NaN.
            row.iter_mut().for_each(|score| *score = (*score - best).max(-SCORE_RANGE));
        }
        Ok(scores)
    }

    /// The logits of dense `rows`. Gradients flow to the rows.
    pub fn logits(&self, rows: Tensor<2>) -> Tensor<2> {
        let factors = self.factors(row_dots(rows.clone(), rows.clone()));
        self.mlp.forward(&ScaledRows { rows, factors })
    }

    fn read(&self, features: &Features, nodes: &[usize]) -> ScaledRows<FeatureRows> {
        let squared_norms = column(nodes.iter().map(|&node| features.row(node).norm().powi(2)), &self.device);
        ScaledRows { rows: FeatureRows::new(features, nodes, &self.device), factors: self.factors(squared_norms) }
    }

    fn factors(&self, squared_norms: Tensor<2>) -> Tensor<2> {
        ((squared_norms + self.usual_norm.powi(2)) / 2.0).sqrt().recip()
    }
}

/// Of the rows that are not all zeros, or else 1.
fn median_norm(features: &Features) -> f32 {
    let mut norms = Vec::from_iter(features.rows().map(Row::norm).filter(|&norm| norm > 0.0));
    let middle = norms.len() / 2;
    if norms.is_empty() { 1.0 } else { *norms.select_nth_unstable_by(middle, f32::total_cmp).1 }
}
