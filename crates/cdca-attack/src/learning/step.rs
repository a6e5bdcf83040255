//! What the loss terms of one generator step read.

use std::collections::HashMap;

use burn::tensor::Tensor;
use cdca_graph::rings;
use cdca_models::ops::gather;
use cdca_models::{Field, Network};

use super::{Generated, Generator, Hosts, Problem, Reads};

/// The part of the graph that a generator step reads. It stays the same while the hosts do.
///
/// Its outputs are the hosts, then their neighbours, then the other labelled nodes: each only if a loss term wants it.
pub struct StepInputs {
    /// The nodes that carry a trigger in this step, extra hosts included.
    pub hosts: Hosts,
    /// Their neighbours V_n, by node number.
    pub neighbours: Vec<usize>,
    /// The output row of each labelled node.
    pub labelled_rows: Vec<usize>,
    triggered: Field,
    untriggered: Option<Field>,
}

impl StepInputs {
    /// Lays out the fields around `hosts`.
    pub fn new(
        problem: &Problem<'_>,
        hosts: &[usize],
        reads: Reads,
        generator: &impl Generator,
        surrogate: &Network,
    ) -> Self {
        let set = problem.task.set();
        let graph = &set.graph;
        let neighbours = if reads.neighbours { rings(graph.adjacency(), hosts, 2).remove(1) } else { Vec::new() };
        let mut outputs = [hosts, &neighbours].concat();
        let labelled_rows = if reads.labelled { rows_among(&mut outputs, &set.labelled.nodes) } else { Vec::new() };

        let depth = surrogate.depth();
        let device = surrogate.device();
        let open = generator.open_overlay(graph.nodes(), hosts);
        let compares = reads.untriggered && !neighbours.is_empty();
        Self {
            hosts: Hosts::new(graph, hosts, surrogate),
            triggered: Field::under_overlay(graph, &open, &outputs, depth, &device),
            untriggered: compares.then(|| Field::new(graph, &neighbours, depth, &device)),
            neighbours,
            labelled_rows,
        }
    }
}

/// The row of each of `nodes` in `outputs`, to which those that it lacks are added.
fn rows_among(outputs: &mut Vec<usize>, nodes: &[usize]) -> Vec<usize> {
    let known: HashMap<usize, usize> = outputs.iter().copied().zip(0..).collect();
    let mut rows = Vec::with_capacity(nodes.len());
    for node in nodes {
        if !known.contains_key(node) {
            outputs.push(*node);
        }
        rows.push(known.get(node).copied().unwrap_or(outputs.len() - 1));
    }
    rows
}

/// One forward pass of the surrogate.
pub struct Pass {
    /// What it read.
    pub field: Field,
    /// What each layer wrote, the logits last.
    pub states: Vec<Tensor<2>>,
}

impl Pass {
    /// The logits of the field's outputs.
    pub fn logits(&self) -> Tensor<2> {
        self.states[self.states.len() - 1].clone()
    }
}

/// Fresh triggers and the surrogate's answer to them, which all terms share.
pub struct Step<'a> {
    /// What stays the same through the loop.
    pub problem: &'a Problem<'a>,
    /// The nodes of this step.
    pub inputs: &'a StepInputs,
    /// Their triggers. Gradients flow from here to the generator.
    pub triggers: Generated,
    /// The pass over all outputs, with the triggers.
    pub triggered: Pass,
    /// The pass over the neighbours alone, without triggers. It carries no gradient.
    pub untriggered: Option<Pass>,
}

impl<'a> Step<'a> {
    /// Generates the triggers and runs the surrogate.
    pub fn new(
        problem: &'a Problem<'a>,
        inputs: &'a StepInputs,
        generator: &impl Generator,
        surrogate: &Network,
    ) -> Self {
        let triggers = generator.generate(&inputs.hosts, surrogate);
        let pass = |field: Field| Pass { states: surrogate.states(&field), field };
        let triggered = pass(triggers.fill(&inputs.triggered));
        let untriggered = inputs.untriggered.clone().map(pass);
        Self { problem, inputs, triggers, triggered, untriggered }
    }

    /// The target class.
    pub fn target(&self) -> usize {
        self.problem.task.target
    }

    /// The number of hosts, which have the first rows of the triggered pass.
    pub fn hosts(&self) -> usize {
        self.inputs.hosts.nodes.len()
    }

    /// The places, in the list of neighbours, of those for which `keep(place)` holds.
    pub fn neighbours_where(&self, keep: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.inputs.neighbours.len()).filter(|&place| keep(place)).collect()
    }

    /// Whether the pseudo-label of the neighbour at `place` is the target class.
    pub fn looks_like_target(&self, place: usize) -> bool {
        self.problem.pseudo_labels[self.inputs.neighbours[place]] == self.target()
    }

    /// The rows of the neighbours at `places` in a tensor of the triggered pass.
    pub fn of_neighbours(&self, outputs: Tensor<2>, places: &[usize]) -> Tensor<2> {
        gather(outputs, places.iter().map(|place| self.hosts() + place))
    }
}
