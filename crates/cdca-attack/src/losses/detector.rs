//! DPGBA's adversary, which CDCA-D borrows (Eq. 13).

use burn::tensor::Tensor;
use cdca_graph::{Features, Rng};
use cdca_models::ops::cross_entropy_to;
use cdca_models::{
    Adam, Autoencoder, Context, FeatureRows, IdleSetting, Method, Mlp, ModelError, Needs, Rows, SettingError, Workload,
};
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use crate::Task;
use crate::learning::{Generated, LossTerm, Step};

const TRIGGER: usize = 0;
const REAL: usize = 1;

/// `[attack.detector]`: an MLP learns to tell trigger rows from representative real rows. The term L_D is its
/// cross-entropy if the trigger rows were real.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct DetectorConfig {
    /// The weight of L_D.
    pub weight: f64,
    /// The detector's steps in each round.
    pub steps: usize,
    /// Its hidden width.
    pub hidden: usize,
    /// Its learning rate.
    pub learning_rate: f64,
    /// A real row is representative if its reconstruction error is within this many deviations of the mean.
    pub radius: f64,
}

impl Default for DetectorConfig {
    fn default() -> Self {
        Self { weight: 0.0, steps: 1, hidden: 32, learning_rate: 0.01, radius: 1.0 }
    }
}

impl DetectorConfig {
    pub(super) fn needs(self, workload: &Workload, rows: f64) -> Needs {
        if self.weight == 0.0 {
            return Needs::default();
        }
        let hidden = self.hidden as f64;
        Autoencoder::default().needs(workload)
            + Needs::weights(workload.features * hidden)
            + Needs::tensors(rows * hidden, 8.0)
    }
}

impl Method for DetectorConfig {
    fn check(&self) -> Result<(), SettingError> {
        SettingError::non_negative("detector.weight", self.weight)?;
        SettingError::within("detector.steps", self.steps, 1..=10_000)?;
        SettingError::within("detector.hidden", self.hidden, 1..=65_536)?;
        SettingError::positive("detector.learning_rate", self.learning_rate)?;
        SettingError::positive("detector.radius", self.radius)
    }

    fn idle_settings(&self) -> Vec<IdleSetting> {
        let keys = ["detector.steps", "detector.hidden", "detector.learning_rate", "detector.radius"];
        IdleSetting::when(self.weight == 0.0, &keys, "the detector, whose weight attack.detector.weight is 0")
    }
}

pub(super) struct Detector {
    config: DetectorConfig,
    mlp: Mlp,
    adam: Adam,
    features: Features,
    representative: Vec<usize>,
    rng: Rng,
}

impl Detector {
    pub fn new(config: DetectorConfig, task: &Task, context: &Context) -> Result<Self, ModelError> {
        let features = task.set().graph.features().clone();
        let context = context.stage("detector");
        let mut rng = context.seed.rng();
        let mlp = Mlp::new(&[features.width(), config.hidden, 2], &mut rng, &context.device);
        let key = format!("reconstruction errors {:?}", context.seed);
        let errors = task.shared_models.get_or_make(key, || Autoencoder::default().errors(&features, &context))?;
        let representative = near_the_mean(&errors, config.radius as f32);
        let adam = Adam::new("trigger detector", config.learning_rate, 5e-4).with_steps_per_round(config.steps);
        Ok(Self { config, mlp, adam, features, representative, rng })
    }
}

impl LossTerm for Detector {
    fn weight(&self) -> f64 {
        self.config.weight
    }

    /// The round's steps, each on all trigger rows and as many freshly drawn real ones.
    fn observe(&mut self, triggers: &Generated) -> Result<(), ModelError> {
        let triggers = triggers.dense();
        for _ in 0..self.config.steps {
            let real = (0..triggers.dims()[0]).filter_map(|_| self.representative.choose(&mut self.rng).copied());
            let real = FeatureRows::new(&self.features, &Vec::from_iter(real), &triggers.device());
            self.adam.step(&mut self.mlp, |mlp| Ok((loss(mlp, &triggers, TRIGGER) + loss(mlp, &real, REAL)) / 2))?;
        }
        Ok(())
    }

    fn loss(&self, step: &Step<'_>) -> Result<Option<Tensor<1>>, ModelError> {
        Ok(Some(loss(&self.mlp, &*step.triggers.rows, REAL)))
    }
}

/// The nodes whose error is within `radius` standard deviations of the mean, and always the nearest one.
fn near_the_mean(errors: &[f32], radius: f32) -> Vec<usize> {
    let mean = errors.iter().sum::<f32>() / errors.len() as f32;
    let distances: Vec<f32> = errors.iter().map(|error| (error - mean).abs()).collect();
    let deviation = (distances.iter().map(|distance| distance * distance).sum::<f32>() / errors.len() as f32).sqrt();
    let reach = distances.iter().copied().fold(f32::MAX, f32::min).max(radius * deviation);
    (0..errors.len()).filter(|&node| distances[node] <= reach).collect()
}

fn loss(mlp: &Mlp, rows: &dyn Rows, class: usize) -> Tensor<1> {
    cross_entropy_to(mlp.forward(rows), class).mean()
}
