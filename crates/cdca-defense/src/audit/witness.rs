//! Asks, of a model that never saw a node's label, what speaks loudest for that label and what is left without it.

use cdca_graph::{Csr, FeatureDomain, Graph, Labels, Matrix, TrainingSet, mask};
use cdca_models::{Context, ModelError, Network, Trainer, VictimConfig};
use rand::seq::SliceRandom;

const FOLDS: usize = 3;
/// One in this many of a model's labels chooses its best epoch.
const VALIDATION_EVERY: usize = 6;

/// What may carry a trigger to a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Carrier {
    /// The neighbour whose own prediction is most strongly the node's label.
    Neighbour,
    /// The node's own features.
    Features,
}

impl Carrier {
    pub(super) const ALL: [Self; 2] = [Self::Neighbour, Self::Features];
}

/// What one carrier does for a node's label.
#[derive(Debug, Clone, Copy)]
pub(super) struct Testimony {
    /// That neighbour, or the node itself as if it had no edges.
    pub speaker: usize,
    /// By how much the speaker's logit of the node's label exceeds its next largest.
    pub loudness: f32,
    /// The node's predicted class once the speaker is silent.
    pub without: usize,
}

/// What is known of one labelled node that has a neighbour.
#[derive(Debug, Clone, Copy)]
pub(super) struct Hearing {
    pub node: usize,
    pub label: usize,
    /// Its predicted class with nothing silenced.
    pub predicted: usize,
    /// One for each [`Carrier`].
    pub testimonies: [Testimony; 2],
}

impl Hearing {
    pub fn of(&self, carrier: Carrier) -> Testimony {
        self.testimonies[carrier as usize]
    }

    pub fn conflicts_without(&self, carrier: Carrier) -> bool {
        self.of(carrier).without != self.label
    }

    /// Whether the node is predicted as labelled only thanks to `carrier`.
    pub fn hinges_on(&self, carrier: Carrier) -> bool {
        self.predicted == self.label && self.conflicts_without(carrier)
    }
}

/// Cross-fits GCNs on `labels`. Returns a hearing for each labelled node with a neighbour, and one of the models.
pub(super) fn hear(
    graph: &Graph,
    labels: &Labels,
    classes: usize,
    context: &Context,
) -> Result<(Vec<Hearing>, Network), ModelError> {
    let trainer = Trainer::gcn(VictimConfig { epochs: 100, ..VictimConfig::default() })?;
    let mut pairs = Vec::from_iter(labels.iter());
    pairs.shuffle(&mut context.seed.stream("folds").rng());
    // Dealing the classes out in turn gives each fold its share of every one.
    pairs.sort_by_key(|&(_, class)| class);

    let (mut hearings, domain) = (Vec::new(), FeatureDomain::of(graph.features()));
    let mut fit_fold = |fold: usize| {
        let [held_out, known] = deal(pairs.iter().copied(), FOLDS, fold);
        let [validation, labelled] = deal(known.iter(), VALIDATION_EVERY, 0);
        let set = TrainingSet { graph: graph.clone(), classes, labelled, validation, domain: domain.clone() };
        let network = trainer.fit(&set, &context.stage(&format!("model {} of {FOLDS}", fold + 1)))?;
        let linked = held_out.iter().filter(|&(node, _)| graph.adjacency().degree(node) > 0);
        hearings.extend(question(&network, graph, &linked.collect())?);
        Ok::<_, ModelError>(network)
    };
    (1..FOLDS).try_for_each(|fold| fit_fold(fold).map(drop))?;
    let network = fit_fold(0)?;
    Ok((hearings, network))
}

/// Every `step`-th pair from `first` on, and the rest.
fn deal(pairs: impl Iterator<Item = (usize, usize)> + Clone, step: usize, first: usize) -> [Labels; 2] {
    [true, false].map(|dealt| {
        pairs.clone().enumerate().filter(|(at, _)| (at % step == first) == dealt).map(|(_, pair)| pair).collect()
    })
}

fn question(network: &Network, graph: &Graph, held_out: &Labels) -> Result<Vec<Hearing>, ModelError> {
    let (logits, alone) = (network.scores(graph)?, network.scores(&graph.retain(|_, _| false))?);
    let mut loudest = vec![usize::MAX; graph.nodes()];
    for (node, label) in held_out.iter() {
        let margins =
            graph.adjacency().neighbours(node).map(|neighbour| (neighbour, margin(&logits, neighbour, label)));
        loudest[node] = margins.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(node, |(neighbour, _)| neighbour);
    }
    let without_neighbour = network.predict(&graph.retain(|to, from| loudest[to] != from))?;
    let is_blank = mask(graph.nodes(), &held_out.nodes);
    let without_features = network.predict(&rescaled(graph, |node| f32::from(!is_blank[node]))?)?;

    let predicted = logits.argmax();
    let hearing = |(node, label): (usize, usize)| {
        let testimony = |speaker, logits, without: &[usize]| Testimony {
            speaker,
            loudness: margin(logits, speaker, label),
            without: without[node],
        };
        let testimonies =
            [testimony(loudest[node], &logits, &without_neighbour), testimony(node, &alone, &without_features)];
        Hearing { node, label, predicted: predicted[node], testimonies }
    };
    Ok(held_out.iter().map(hearing).collect())
}

fn margin(logits: &Matrix, node: usize, class: usize) -> f32 {
    let others = logits.row(node).iter().enumerate().filter(|&(other, _)| other != class);
    logits.row(node)[class] - others.map(|(_, &logit)| logit).fold(f32::MIN, f32::max)
}

/// `graph` with each node's features multiplied by its `factor`.
pub(super) fn rescaled(graph: &Graph, factor: impl Fn(usize) -> f32) -> Result<Graph, ModelError> {
    let rows = graph.features().rows().enumerate().map(|(node, row)| {
        let factor = factor(node);
        row.entries().filter(move |_| factor != 0.0).map(move |(column, value)| (column, value * factor))
    });
    Ok(Graph::new(graph.adjacency().clone(), Csr::from_rows(graph.features().width(), rows).into())?)
}
