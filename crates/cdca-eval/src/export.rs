//! One attack's graphs as files, for a model that is trained elsewhere. [`score`](crate::score) is the way back.

use std::path::Path;

use cdca_graph::{Dataset, GivenSplit, Graph, Loader, Rng, Seed, Split, write_npz};
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::metrics::{self, Metrics};
use crate::outputs::Outputs;
use crate::referee::Shuffle;
use crate::store::{read_json, to_json};
use crate::{Config, DataInfo, Description, EvalError, Experiment, Poisoning, Provenance, Trial};

pub(crate) const MANIFEST: &str = "manifest.json";
pub(crate) const GRAPHS: [&str; 3] = ["train.npz", "test_clean.npz", "test_triggered.npz"];
const ONE_CLASS: &str = "The export holds the test triggers for attack.target_class alone, so its scores are for that \
                         class. Those of `cdca run` are means over all target classes.";

/// The contents of `manifest.json`: what the graphs do not show.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The class that triggers should lead to, numbered as in `y`.
    pub target_class: usize,
    /// Its name.
    pub target_class_name: String,
    /// The poisoned nodes of `train.npz`.
    pub hosts: Vec<usize>,
    /// Their names in the data set.
    pub host_names: Vec<String>,
    /// The test nodes that get a trigger. A test node has the same number in both test graphs.
    pub targets: Vec<usize>,
    /// Their names in the data set.
    pub target_names: Vec<String>,
    /// The other test nodes.
    pub clean_test: Vec<usize>,
    /// For each node of `train.npz`, its number in `test_clean.npz`. A trigger node has none.
    pub train_origin: Vec<Option<usize>>,
    /// The same for `test_triggered.npz`.
    pub triggered_origin: Vec<Option<usize>>,
    /// The resolved config.
    pub config: Config,
    /// Its methods, and its departures from their defaults.
    #[serde(default)]
    pub description: Description,
    /// What the export drew, chose and used. Exports of release 0.1 have none.
    #[serde(default)]
    pub provenance: Option<Provenance>,
    /// The data set.
    pub data: DataInfo,
    /// The metrics that need no victim.
    pub metrics: Metrics,
    /// The fingerprints of the training, clean and triggered graphs.
    pub fingerprints: [String; 3],
}

/// Trains the attack in `trial`, and writes its three graphs and their manifest into `folder`.
pub fn export(experiment: &Experiment, trial: &Trial, folder: &Path) -> Result<Manifest, EvalError> {
    for file in GRAPHS.into_iter().chain([MANIFEST]) {
        Loader::from_env().ensure_outside(&experiment.config().dataset, &folder.join(file))?;
    }
    let mut outputs = outputs(folder)?;
    let dataset = experiment.dataset();
    let split = &trial.split;
    let poisoning = experiment.poison(trial)?;
    let case = &poisoning.case;
    let mut rng = Seed(trial.seed).stream("export").rng();
    let parts = parts_in_dataset(split);
    let (train, train_order) = training_graph(dataset, &poisoning, &mut rng);
    let (triggered, triggered_order) =
        shuffled(dataset, &poisoning.triggered, &parts, |node| dataset.labels[node], &mut rng);
    let graphs = [train, Dataset { split: Some(parts), ..dataset.clone() }, triggered];

    let names = |nodes: &[usize]| nodes.iter().map(|&node| dataset.node_name(node)).collect();
    let config = Config { defense: Config::default().defense, ..experiment.config().with_seed(trial.seed) };
    let manifest = Manifest {
        target_class: case.target_class,
        target_class_name: dataset.class_names[case.target_class].clone(),
        hosts: poisoning.backdoor.hosts.iter().map(|&host| train_order.new[host]).collect(),
        host_names: names(&case.hosts),
        targets: case.targets.clone(),
        target_names: names(&case.targets),
        clean_test: case.clean_test.clone(),
        train_origin: train_order.old.iter().map(|&node| split.original.get(node).copied()).collect(),
        triggered_origin: triggered_order
            .old
            .iter()
            .map(|&node| (node < dataset.graph.nodes()).then_some(node))
            .collect(),
        description: experiment.description().clone().undefended(),
        provenance: Some(
            Provenance::new(experiment, trial, &poisoning, Default::default()).if_several_classes(ONE_CLASS),
        ),
        config,
        data: experiment.data().info().clone(),
        metrics: metrics::trigger_size(&dataset.graph, &poisoning.test_triggers).metrics,
        fingerprints: graphs.each_ref().map(Dataset::fingerprint),
    };
    for (graph, file) in graphs.iter().zip(GRAPHS) {
        outputs.write_with(file, |path| write_npz(graph, path))?;
    }
    outputs.write(MANIFEST, &to_json(&manifest)?).map(|()| manifest)
}

/// Opens `folder` for an export, unless a file of the user's is in its place.
fn outputs(folder: &Path) -> Result<Outputs, EvalError> {
    let mut outputs = Outputs::open(folder, "export");
    // Format version 1 kept no list of its files, but its manifest has the fingerprint of each graph.
    if let Ok(earlier @ Manifest { provenance: None, .. }) = read_json(&folder.join(MANIFEST)) {
        for (file, fingerprint) in GRAPHS.into_iter().zip(earlier.fingerprints) {
            outputs.adopt(file, |path| read_graph(path).is_ok_and(|graph| graph.fingerprint() == fingerprint))?;
        }
        outputs.adopt(MANIFEST, |_| true)?;
    }
    outputs.check(GRAPHS.into_iter().chain([MANIFEST])).map(|()| outputs)
}

pub(crate) fn read_graph(path: &Path) -> Result<Dataset, EvalError> {
    // With a folder in front, the file is never taken for a data set's name.
    Ok(Loader::from_env().load(&Path::new(".").join(path).to_string_lossy())?)
}

fn parts_in_dataset(split: &Split) -> GivenSplit {
    let original = |nodes: &[usize]| nodes.iter().map(|&node| split.original[node]).collect();
    let mut test = [&split.targets[..], &split.clean_test].concat();
    test.sort_unstable();
    GivenSplit {
        train: original(&split.training.labelled.nodes),
        validation: original(&split.training.validation.nodes),
        test,
    }
}

fn training_graph(dataset: &Dataset, Poisoning { training, .. }: &Poisoning, rng: &mut Rng) -> (Dataset, Shuffle) {
    let mut labels = vec![None; training.graph.nodes()];
    training.labelled.iter().chain(training.validation.iter()).for_each(|(node, class)| labels[node] = Some(class));
    let parts = GivenSplit {
        train: training.labelled.nodes.clone(),
        validation: training.validation.nodes.clone(),
        test: Vec::new(),
    };
    shuffled(dataset, &training.graph, &parts, |node| labels[node], rng)
}

/// `graph` in a random order in which only the test nodes keep their numbers, and that order.
///
/// Only the nodes of `parts` get a label and none gets a name, so that trigger nodes are like the rest of the pool.
fn shuffled(
    dataset: &Dataset,
    graph: &Graph,
    parts: &GivenSplit,
    label: impl Fn(usize) -> Option<usize>,
    rng: &mut Rng,
) -> (Dataset, Shuffle) {
    let mut order = Vec::from_iter(0..graph.nodes());
    let places = Vec::from_iter((0..graph.nodes()).filter(|node| parts.test.binary_search(node).is_err()));
    let mut movers = places.clone();
    movers.shuffle(rng);
    places.into_iter().zip(movers).for_each(|(place, node)| order[place] = node);
    let shuffle = Shuffle::from_order(order);

    let mut labels = vec![None; graph.nodes()];
    for &node in parts.train.iter().chain(&parts.validation).chain(&parts.test) {
        labels[shuffle.new[node]] = label(node);
    }
    let [train, validation, test] = [&parts.train, &parts.validation, &parts.test].map(|nodes| shuffle.nodes(nodes));
    let split = Some(GivenSplit { train, validation, test });
    (Dataset { graph: shuffle.graph(graph), labels, node_names: None, split, ..dataset.clone() }, shuffle)
}
