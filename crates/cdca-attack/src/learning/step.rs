//! What the loss terms of one generator step read.

use burn::tensor::Tensor;
use cdca_graph::rings;
use cdca_models::ops::sparse_product;
use cdca_models::{Field, Memo, Network, Sparse};

use super::{Generated, Generator, Hosts, Reads};
use crate::{Embedding, Task};

/// What stays the same through the loop.
#[derive(Clone)]
pub struct Problem<'a> {
    /// The training set, the target class and the rules.
    pub task: &'a Task,
    /// The nodes that will be poisoned.
    pub hosts: &'a [usize],
    /// The benign model's predictions, if a loss term reads the neighbours.
    pub pseudo_labels: &'a [usize],
    /// What the embedding z is.
    pub embedding: Embedding,
    /// Where loss terms keep the tensors and sparse matrices that every round needs. It starts empty.
    pub constants: Memo,
}

/// The part of the graph that a generator step reads. It stays the same while the hosts do.
///
/// Its outputs are the hosts, then their neighbours, then the other labelled nodes: each only if a loss term wants it.
pub struct StepInputs {
    /// The nodes that carry a trigger in this step, extra hosts included.
    pub hosts: Hosts,
    /// Their neighbours V_n, by node number. The clean ones come first.
    pub neighbours: Vec<usize>,
    /// How many of those are clean: their pseudo-label is not the target class.
    pub clean_neighbours: usize,
    /// Where loss terms keep what depends on these hosts.
    pub constants: Memo,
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
        let mut neighbours = if reads.neighbours { rings(graph.adjacency(), hosts, 2).remove(1) } else { Vec::new() };
        let looks_like_target = |&node: &usize| problem.pseudo_labels[node] == problem.task.target;
        neighbours.sort_by_key(looks_like_target);
        let mut outputs = [hosts, &neighbours].concat();
        let labelled_rows =
            if reads.labelled { rows_among(&mut outputs, &set.labelled.nodes, graph.nodes()) } else { Vec::new() };

        let depth = surrogate.depth();
        let device = surrogate.device();
        let open = generator.open_overlay(graph.nodes(), hosts);
        let compares = reads.untriggered && !neighbours.is_empty();
        Self {
            hosts: Hosts::new(graph, hosts, surrogate),
            triggered: Field::under_overlay(graph, &open, &outputs, depth, &device),
            untriggered: compares.then(|| Field::new(graph, &neighbours, depth, &device)),
            clean_neighbours: neighbours.partition_point(|node| !looks_like_target(node)),
            neighbours,
            constants: Memo::default(),
            labelled_rows,
        }
    }

    /// These new inputs, for a single step.
    pub(super) fn for_one_use(self) -> Self {
        Self {
            hosts: self.hosts.for_one_use(),
            triggered: self.triggered.for_one_use(),
            untriggered: self.untriggered.map(Field::for_one_use),
            ..self
        }
    }
}

/// The row of each of `wanted` in `outputs`, to which those that it lacks are added. All are below `nodes`.
fn rows_among(outputs: &mut Vec<usize>, wanted: &[usize], nodes: usize) -> Vec<usize> {
    let mut known = vec![None; nodes];
    outputs.iter().zip(0u32..).for_each(|(&node, row)| known[node] = Some(row));
    let mut rows = Vec::with_capacity(wanted.len());
    for &node in wanted {
        match known[node] {
            Some(row) => rows.push(row as usize),
            None => {
                rows.push(outputs.len());
                outputs.push(node);
            }
        }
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

    /// The hosts' rows in a tensor of the triggered pass.
    pub fn of_hosts(&self, outputs: Tensor<2>) -> Tensor<2> {
        outputs.narrow(0, 0, self.hosts())
    }

    /// The rows there of the first `count` neighbours. There must be one.
    pub fn of_neighbours(&self, outputs: Tensor<2>, count: usize) -> Tensor<2> {
        outputs.narrow(0, self.hosts(), count)
    }

    /// The labelled nodes' rows there, in the order of the training set's labels.
    pub fn of_labelled(&self, outputs: Tensor<2>) -> Tensor<2> {
        let rows = outputs.dims()[0];
        let picker = || Sparse::gather(rows, self.inputs.labelled_rows.iter().copied());
        sparse_product(&self.inputs.constants.kept(format!("labelled among {rows}"), picker), outputs)
    }
}
