//! The terms of the generator's loss. A term is `None` when the set of nodes that it averages over is empty.

mod attack;
mod collateral;
mod detector;
mod similarity;

use burn::tensor::Tensor;
use cdca_models::ops::{cross_entropy_to, gather};
use cdca_models::{Field, Network};

pub(crate) use self::detector::Detector;
use crate::learning::{Generated, Generator, Problem, Scene};
use crate::{AttackConfig, Embedding};

/// One forward pass of the surrogate over fresh triggers, which all terms read.
pub(crate) struct Step<'a> {
    problem: Problem<'a>,
    scene: &'a Scene,
    triggers: Generated,
    triggered: Pass,
    /// The neighbours without triggers. It carries no gradient.
    untriggered: Option<Pass>,
}

struct Pass {
    field: Field,
    states: Vec<Tensor<2>>,
}

impl Pass {
    fn logits(&self) -> Tensor<2> {
        self.states[self.states.len() - 1].clone()
    }
}

impl<'a> Step<'a> {
    pub fn new(problem: &Problem<'a>, scene: &'a Scene, generator: &impl Generator, surrogate: &Network) -> Self {
        let triggers = generator.generate(&scene.site, surrogate);
        let pass = |field: Field| Pass { states: surrogate.states(&field), field };
        let (triggered, untriggered) = (pass(triggers.fill(&scene.field)), scene.untriggered.clone().map(pass));
        Self { problem: *problem, scene, triggers, triggered, untriggered }
    }

    fn hosts(&self) -> usize {
        self.scene.site.hosts.len()
    }

    /// The rows of some neighbours, given by their place in the scene's list, in a tensor of the triggered pass.
    fn of_neighbours(&self, outputs: Tensor<2>, neighbours: &[usize]) -> Tensor<2> {
        gather(outputs, neighbours.iter().map(|neighbour| self.hosts() + neighbour))
    }
}

/// The embedding z, with the field's outputs in its first rows.
pub(crate) fn embedding(config: &AttackConfig, field: &Field, states: &[Tensor<2>]) -> Tensor<2> {
    let hidden = states[states.len() - 2].clone();
    match config.embedding {
        Embedding::Propagated => field.hops()[states.len() - 1].propagate(hidden),
        Embedding::Hidden => hidden,
    }
}

/// `log Σ_j exp(scores[i, j])` for each row.
fn log_sum_exp(scores: Tensor<2>) -> Tensor<2> {
    cross_entropy_to(scores.clone(), 0) + scores.narrow(1, 0, 1)
}

#[cfg(test)]
mod tests;
