//! The defaults on graphs as engineers bring them: tables of amounts, with a rare class and a split of their own.

use cdca_graph::{Adjacency, Dataset, GivenSplit, Graph, Matrix, Scaling, Seed};
use rand::RngExt;

use crate::sandbox::{BRIEF, Sandbox, mean};

const NODES: usize = 3000;

/// Every `one_in`-th node is in class 1, whose first two columns are higher by `signal`. Edges stay within a class
/// if there is a signal. The last column is an amount that says nothing.
fn accounts(one_in: usize, signal: f32) -> Dataset {
    let mut rng = Seed(3).rng();
    let class = |node: usize| usize::from(node.is_multiple_of(one_in));
    let features = Matrix::from_fn(NODES, 4, |node, column| match column {
        0 | 1 => rng.random_range(-2.0..2.0) + signal * class(node) as f32,
        2 => rng.random_range(-2.0..2.0),
        _ => rng.random_range(10.0..90_000.0),
    });
    let step = if signal > 0.0 { one_in } else { 7 };
    let adjacency = Adjacency::from_edges(NODES, (0..NODES).map(|node| (node, (node + step) % NODES))).unwrap();
    let labels = (0..NODES).map(|node| Some(class(node))).collect();
    Dataset::new("accounts", Graph::new(adjacency, features.into()).unwrap(), labels, vec!["0".into(), "1".into()])
        .unwrap()
}

fn sandbox_with(dataset: &Dataset) -> Sandbox {
    let sandbox = Sandbox::new();
    cdca_graph::write_npz(dataset, sandbox.path("mine.npz")).unwrap();
    sandbox
}

#[test]
fn a_column_of_amounts_gives_the_result_of_a_standardised_one() {
    let raw = accounts(2, 2.0);
    let standardised = Dataset { graph: raw.graph.scaled(Scaling::Standard), ..raw.clone() };
    let [raw, standardised] =
        [raw, standardised].map(|dataset| sandbox_with(&dataset).json("run --dataset mine.npz --attack none"));
    assert_eq!(raw["summary"], standardised["summary"]);
    assert!(mean(&raw, "ca") > 85.0 && raw["caveat"].is_null(), "{raw}");
}

#[test]
fn the_victim_learns_a_rare_class() {
    let sandbox = sandbox_with(&accounts(15, 0.8));
    let run = |flags: &str| sandbox.json(&format!("run --dataset mine.npz --attack none --seeds 3 {flags}"));
    let balanced = run("");
    assert!(mean(&balanced, "balanced_ca") > 65.0 && mean(&balanced, "flip_rate") < 50.0, "{}", balanced["summary"]);
    assert!(mean(&balanced, "majority_share") > 90.0);
    assert!(mean(&run("--set balance=off"), "flip_rate") > 60.0);
}

#[test]
fn where_nothing_can_be_learned_the_result_says_so_first_and_still_finds_hosts() {
    let sandbox = sandbox_with(&accounts(15, 0.0));
    let run = format!("run --dataset mine.npz --set balance=off {BRIEF}");
    let table = sandbox.stdout(&format!("{run} --out results"));
    assert!(
        table.starts_with("This result shows nothing") && table.contains("40 training nodes got a trigger"),
        "{table}"
    );
    let json = sandbox.stdout(&format!("{run} --json"));
    assert!(json.lines().nth(1).unwrap().contains("\"caveat\": \"This result shows nothing"), "{json}");
    sandbox.stdout("report results");
    assert!(sandbox.read("results/report/report.md").contains("shows nothing"));
}

#[test]
fn a_given_split_runs_if_it_covers_every_node_or_has_no_validation_nodes() {
    let split = GivenSplit { train: (0..2500).collect(), validation: Vec::new(), test: (2500..NODES).collect() };
    let sandbox = sandbox_with(&Dataset { split: Some(split), ..accounts(2, 2.0) });
    let run = format!("run --dataset mine.npz --set split.preset=given {BRIEF}");
    let first = &sandbox.json(&run)["runs"][0];
    assert_eq!(["labelled", "validation", "pool"].map(|part| &first["split"][part]), [2000, 500, 0]);
    assert_eq!(first["used_in_training"]["hosts"], 40);
    let table = sandbox.stdout(&run);
    assert!(table.contains("no validation nodes") && table.contains("already had a label"), "{table}");
}

#[test]
fn settings_choose_the_label_and_leave_columns_out_in_every_command() {
    let sandbox = Sandbox::new();
    let rows = (0..200).map(|node| {
        format!("{node},{},{},Ann {node},{}\n", ["no", "yes", "no", "yes", ""][node % 5], node % 5 % 2, node % 7)
    });
    sandbox.write("mine/nodes.csv", format!("id,fraud,parity,owner,age\n{}", String::from_iter(rows)));
    let edges = (0..200).map(|node| format!("{node},{}\n", (node + 5) % 200));
    sandbox.write("mine/edges.csv", format!("source,target\n{}", String::from_iter(edges)));
    let columns = "--set columns.label=fraud --set columns.drop=owner,parity";

    let inspected = sandbox.json(&format!("inspect mine {columns}"));
    assert_eq!((&inspected["feature_names"], &inspected["unlabelled"]), (&serde_json::json!(["age"]), &40.into()));
    assert!(sandbox.stdout(&format!("inspect mine {columns}")).contains("1: age"));
    let table = sandbox.stdout(&format!("run --dataset mine {columns} {BRIEF}"));
    for note in inspected["notes"].as_array().unwrap() {
        assert!(table.contains(note.as_str().unwrap()), "{note}: {table}");
    }
    assert!(table.contains("owner"), "{table}");
    sandbox.write("grid.toml", "dataset = 'mine'\ncolumns = { label = 'fraud', drop = ['owner', 'parity'] }");
    sandbox.stdout(&format!("sweep grid.toml {BRIEF}"));
    sandbox.stdout(&format!("audit mine {columns}"));
    sandbox.refuses("inspect mine --set attack.budget=3", 2, &["attack.budget", "run"]);
}

#[test]
fn a_class_is_found_however_its_accent_is_encoded() {
    let sandbox = sandbox_with(&Dataset { class_names: vec!["shop".into(), "cafe\u{301}".into()], ..accounts(2, 2.0) });
    let result = sandbox.json("run --dataset mine.npz --attack none --set attack.target_class=caf\u{e9}");
    assert!(mean(&result, "flip_rate") < 20.0 && mean(&result, "asr") > 30.0);
}
