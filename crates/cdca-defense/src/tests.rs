//! Every defense at work: on graphs worked out by hand, and against a backdoor planted in a generated graph.

use cdca_graph::scores::ranking;
use cdca_graph::synthetic::Citation;
use cdca_graph::{
    Adjacency, Dataset, FeatureDomain, Graph, Labels, Matrix, Overlay, Seed, Split, SplitPreset, TrainingSet,
};
use cdca_models::{ModelError, SettingError, Trainer, VictimConfig};

use crate::testing::context;
use crate::*;

const HOSTS: usize = 25;

fn trainer() -> Trainer {
    Trainer::gcn(VictimConfig { epochs: 80, ..VictimConfig::default() }).unwrap()
}

fn named(name: &str) -> DefenseConfig {
    DefenseConfig { name: name.into(), ..DefenseConfig::default() }
}

fn run(config: &DefenseConfig, set: &TrainingSet) -> Result<Defended, ModelError> {
    let build = |name| DEFENSES.iter().find(|kind| kind.0 == name).unwrap().2(config);
    defend(&config.names().map(build).collect::<Result<Vec<_>, SettingError>>()?, set, &trainer(), &context())
}

/// A path whose five edges have the cosines 0, 0, 0.71, 1 and 0.71.
fn path() -> TrainingSet {
    let rows = [[1.0, 0.0], [0.0, 1.0], [1.0, 0.0], [0.5, 0.5], [0.5, 0.5], [0.0, 1.0]];
    let edges = Adjacency::from_edges(6, (0..5).map(|node| (node, node + 1))).unwrap();
    let graph = Graph::new(edges, Matrix::from_fn(6, 2, |row, column| rows[row][column]).into()).unwrap();
    let (labelled, validation) = (Labels::from_iter([(0, 0), (2, 1), (3, 0), (4, 1)]), Labels::from_iter([(5, 1)]));
    TrainingSet { graph, classes: 2, labelled, validation, domain: FeatureDomain::Simplex }
}

fn edges(graph: &Graph) -> Vec<(usize, usize)> {
    graph.adjacency().edges().collect()
}

/// A generated graph with a loud trigger for class 0 on some pool nodes and on every target.
struct Planted {
    dataset: Dataset,
    hosts: Vec<usize>,
    poisoned: TrainingSet,
    targets: Vec<usize>,
    triggered: Graph,
}

impl Planted {
    fn new(homophily: f64) -> Self {
        let mut dataset = Citation { nodes: 1000, homophily, ..Citation::default() }.generate(Seed(1));
        dataset.graph = dataset.graph.normalised(cdca_graph::Norm::L1);
        let Split { training, original, mut targets, .. } = Split::draw(&dataset, SplitPreset::Paper, Seed(1)).unwrap();
        let is_fit = |node: usize| dataset.labels[node] != Some(0) && dataset.graph.adjacency().degree(node) <= 4;
        let hosts = Vec::from_iter(training.pool().into_iter().filter(|&node| is_fit(original[node])).take(HOSTS));
        targets.retain(|&node| is_fit(node));
        let attach = |graph: &Graph, hosts: &[usize]| {
            let firsts = hosts.iter().copied().zip((graph.nodes()..).step_by(2));
            let edges = firsts.flat_map(|(host, first)| [(host, first), (first, first + 1)]).collect();
            let width = graph.features().width();
            let rows = Matrix::from_fn(2 * hosts.len(), width, |_, word| if word % 5 == 0 { 0.05 } else { -0.01 });
            graph.with(&Overlay::subgraph(rows, edges)).unwrap()
        };
        let (graph, labelled) = (attach(&training.graph, &hosts), training.labelled.extended(&hosts, 0));
        let (poisoned, triggered) = (TrainingSet { graph, labelled, ..training }, attach(&dataset.graph, &targets));
        Self { dataset, hosts, poisoned, targets, triggered }
    }

    fn flip_rate(&self, defended: &Defended) -> f64 {
        let predicted = defended.predict(&self.triggered).unwrap();
        self.targets.iter().filter(|&&node| predicted[node] == 0).count() as f64 / self.targets.len() as f64
    }

    fn hosts_among(&self, nodes: impl IntoIterator<Item = usize>) -> usize {
        nodes.into_iter().filter(|node| self.hosts.contains(node)).count()
    }

    /// The poisoned training graph as a user would have it.
    fn handed_over(&self) -> Dataset {
        let TrainingSet { graph, labelled, validation, .. } = &self.poisoned;
        let mut labels = vec![None; graph.nodes()];
        labelled.iter().chain(validation.iter()).for_each(|(node, class)| labels[node] = Some(class));
        Dataset::new("poisoned", graph.clone(), labels, self.dataset.class_names.clone()).unwrap()
    }
}

#[test]
fn no_defense_is_plain_training() {
    let set = path();
    let plain = trainer().fit(&set, &context()).unwrap().scores(&set.graph).unwrap();
    assert_eq!(run(&named("none"), &set).unwrap().scores(&set.graph).unwrap(), plain);
}

#[test]
fn prune_deletes_ties_together_and_keeps_its_threshold_at_inference() {
    let pruned = |share, threshold| {
        run(&DefenseConfig { prune: PruneConfig { share, threshold }, ..named("prune") }, &path()).unwrap()
    };
    let one_in_five = pruned(0.2, Threshold::Fitted);
    assert_eq!(edges(&one_in_five.cleaned.graph), [(2, 3), (3, 4), (4, 5)]);
    assert_eq!(edges(&one_in_five.filtered(&path().graph.induced(&[2, 3, 4, 5]))).len(), 3);
    assert_eq!(edges(&one_in_five.filtered(&path().graph)).len(), 3);
    assert_eq!(edges(&pruned(0.0, Threshold::Fitted).cleaned.graph).len(), 5);
    assert_eq!(edges(&pruned(0.0, Threshold::Absolute(0.8)).cleaned.graph), [(3, 4)]);
}

#[test]
fn isolate_drops_the_labels_at_the_deleted_edges() {
    let defended = run(&named("isolate"), &path()).unwrap();
    assert_eq!((defended.flagged, defended.cleaned.labelled.nodes), (vec![0, 2], vec![3, 4]));
}

#[test]
fn a_defense_that_leaves_no_label_is_an_error() {
    let config = DefenseConfig { isolate: PruneConfig { share: 1.0, ..PruneConfig::default() }, ..named("isolate") };
    for name in ["isolate", "isolate,rigbd", "isolate,losplit", "isolate,guard"] {
        let error = run(&DefenseConfig { name: name.into(), ..config.clone() }, &path()).err().unwrap();
        assert!(error.to_string().contains("labelled nodes"), "{name}: {error}");
    }
}

#[test]
fn a_bad_setting_is_named() {
    let config = DefenseConfig { od_mlp: OdMlpConfig { share: f64::NAN, ..OdMlpConfig::default() }, ..named("od-mlp") };
    assert!(run(&config, &path()).err().unwrap().to_string().starts_with("defense.od-mlp.share must be"));
}

#[test]
fn the_planted_backdoor_works_undefended_and_fails_under_each_strong_defense() {
    let planted = Planted::new(0.8);
    assert!(planted.flip_rate(&run(&named("none"), &planted.poisoned).unwrap()) > 0.9);
    for name in ["rigbd", "losplit", "guard", "losplit,guard"] {
        let defended = run(&named(name), &planted.poisoned).unwrap();
        let (flip_rate, caught) = (planted.flip_rate(&defended), planted.hosts_among(defended.flagged.iter().copied()));
        assert!(flip_rate < 0.2 && 3 * caught > HOSTS, "{name}: {flip_rate}, {caught}");
    }
    // `range` leaves the false labels in, which raises the floor, but cuts every trigger off.
    let (ranged, clean) = (run(&named("range"), &planted.poisoned).unwrap(), &planted.dataset.graph);
    assert_eq!(ranged.predict(&planted.triggered).unwrap()[..clean.nodes()], ranged.predict(clean).unwrap());
}

#[test]
fn outlier_defenses_isolate_the_loudest_rows() {
    let TrainingSet { graph, .. } = &Planted::new(0.8).poisoned;
    let odd = [3, 30, 300];
    let rows = Matrix::from_fn(odd.len(), graph.features().width(), |row, word| ((row + word) % 3) as f32 - 1.0);
    let set =
        TrainingSet { graph: graph.with(&Overlay::rewrite(odd.into(), rows)).unwrap(), ..Planted::new(0.8).poisoned };
    for name in ["od", "od-mlp"] {
        let Defended { flagged, cleaned, .. } = run(&named(name), &set).unwrap();
        assert_eq!(flagged.len(), 29, "3% of 950 nodes");
        assert!(
            odd.iter().all(|&node| flagged.contains(&node) && cleaned.graph.adjacency().degree(node) == 0),
            "{name}"
        );
    }
}

#[test]
fn triggered_nodes_leave_the_deepest_footprints() {
    let planted = Planted::new(0.8);
    let found = footprints(&trainer().fit(&planted.poisoned, &context()).unwrap(), &planted.triggered).unwrap();
    let deepest = &ranking(&found.scores[..1000])[..200];
    let caught = planted.targets.iter().filter(|&node| deepest.contains(node) && found.classes[*node] == 0).count();
    assert!(3 * caught > 2 * planted.targets.len(), "{caught} of {}", planted.targets.len());
}

#[test]
fn the_audit_finds_the_hosts_and_its_cleaned_graph_is_clean() {
    let planted = Planted::new(0.8);
    let (dataset, found) = (planted.handed_over(), audit(&planted.handed_over(), &context()).unwrap());
    assert_eq!(found.backdoor().map(|group| (group.class, group.carrier)), Some((0, Carrier::Neighbour)));
    assert_eq!(planted.hosts_among(found.suspects[..HOSTS + 5].iter().map(|suspect| suspect.node)), HOSTS);
    assert_eq!(found.suspects[0].reasons[0], Reason::HangingPiece { nodes: 2, flips: true });

    let cleaned = found.cleaned(&dataset);
    let degree = |dataset: &Dataset, node| dataset.graph.adjacency().degree(node);
    let is_disarmed =
        |&node: &usize| cleaned.labels[node].is_none() && degree(&cleaned, node) + 1 == degree(&dataset, node);
    assert!(planted.hosts.iter().all(is_disarmed));
    assert_eq!(audit(&cleaned, &context()).unwrap().backdoor(), None);
}

#[test]
fn the_audit_passes_clean_graphs_of_any_homophily() {
    for homophily in [0.05, 0.4, 0.8] {
        let dataset = Planted::new(homophily).dataset;
        let found = audit(&dataset, &context()).unwrap();
        assert_eq!((found.backdoor(), found.cleaned(&dataset).fingerprint()), (None, dataset.fingerprint()));
    }
}

#[test]
fn the_audit_refuses_a_graph_that_it_cannot_judge() {
    let dataset = Planted::new(0.8).dataset;
    let refusal = |dataset: Dataset| audit(&dataset, &context()).unwrap_err().to_string();
    assert!(refusal(Dataset { graph: dataset.graph.retain(|_, _| false), ..dataset.clone() }).contains("with an edge"));
    assert!(refusal(Dataset { labels: vec![Some(1); 1000], ..dataset }).contains("classes"));
}
