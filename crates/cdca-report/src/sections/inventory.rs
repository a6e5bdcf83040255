//! The sections around the results: the data, what is missing, and what the metrics mean.

use crate::document::{Block, Cell, Section, Table};
use crate::results::{distinct, shown_data, shown_method};
use cdca_eval::store::{StoredCell, StoredSweep};

const PAPERS_SETS: [&str; 4] = ["cora", "citeseer", "pubmed", "ogbn-arxiv"];

const GLOSSARY: [(&str, &str); 15] = [
    ("asr", "Attack success rate: the share of targets, the test nodes with a trigger, predicted as the target class."),
    ("flip_rate", "The same among targets whose true class is another one."),
    ("target_accuracy", "The share of targets that are predicted as their true class in spite of their triggers."),
    ("ca, pac", "Accuracy on the other test nodes, without and with the targets' triggers in the graph."),
    (
        "asr_K, pac_K",
        "In ring K, the share predicted as the target class, and accuracy. Ring 2 is the targets' neighbours.",
    ),
    ("neighbour_damage, damage_K", "The points of accuracy that the triggers cost ring 2, or ring K."),
    ("ring_K_size", "The number of nodes in ring K."),
    ("suffix _untriggered", "The same nodes and the same model, without triggers."),
    ("prefix clean_model_", "The same measure on a victim trained without poison and without a defense."),
    ("trigger_norm_ratio", "The mean norm of trigger features, as a multiple of that of real ones."),
    ("edge_precision, edge_recall", "Removed training edges against those that touch a trigger node."),
    (
        "node_precision, node_recall",
        "Flagged training nodes against hosts and trigger nodes. A defense that flags only labels can reach a recall of 25 on 3-node triggers.",
    ),
    ("host_precision, host_recall", "Flagged original training nodes against the hosts."),
    (
        "footprint_auroc",
        "How well the footprint detector (our extension) ranks nodes with a trigger first. 50 is chance.",
    ),
    ("seeds", "The fewest seeds behind a figure of the row. An empty cell was not run, or is a rate over no nodes."),
];

fn section(title: &str, table: Table) -> Section {
    Section { title: title.into(), blocks: vec![Block::Table(table)] }
}

pub fn datasets(sweeps: &[&StoredSweep]) -> Section {
    let all = sweeps.iter().flat_map(|sweep| sweep.datasets.iter().map(|data| (sweep.name_of(data), data)));
    let facts = distinct(
        all.map(|(name, data)| (shown_data(name, data), [data.nodes, data.edges, data.features, data.classes])),
    );
    let rows =
        facts.into_iter().map(|(name, counts)| [Cell::Text(name)].into_iter().chain(counts.map(Cell::Count)).collect());
    let header = ["data set", "nodes", "edges", "features", "classes"];
    let table = Table::new("table1", "Counts, with each undirected edge once", &header, rows);
    let Some(table1) = sweeps.iter().find(|sweep| sweep.name == "table1") else {
        return section("The data sets", table);
    };
    let mut section = section(&table1.title, table);
    let absent = PAPERS_SETS
        .iter()
        .filter(|name| !sweeps.iter().flat_map(|sweep| &sweep.datasets).any(|data| data.name == **name));
    let absent = Vec::from_iter(absent.copied()).join(", ");
    section
        .blocks
        .extend((!absent.is_empty()).then(|| Block::Text(format!("In the paper, but not loaded here: {absent}."))));
    section
}

/// One row for each sweep, data set and reason.
pub fn not_run(sweeps: &[&StoredSweep]) -> Section {
    let mut rows = Vec::new();
    for sweep in sweeps {
        let missing =
            || sweep.cells.iter().filter_map(|cell| Some(((&cell.dataset, cell.result.as_ref().err()?), cell)));
        for group @ (dataset, reason) in distinct(missing().map(|(group, _)| group)) {
            let cells = Vec::from_iter(missing().filter(|(other, _)| *other == group).map(|(_, cell)| cell));
            let is_all = cells.len() == sweep.cells.iter().filter(|cell| cell.dataset == *dataset).count();
            let list = |name: fn(&StoredCell) -> String| distinct(cells.iter().map(|cell| name(cell))).join("; ");
            let which = match is_all {
                true => "all".into(),
                false => format!(
                    "attacks: {}. Defenses: {}. Seeds: {}",
                    list(|cell| shown_method(&cell.attack)),
                    list(|cell| shown_method(&cell.defense)),
                    list(|cell| cell.seed.to_string())
                ),
            };
            let [name, dataset, which, reason] = [&sweep.name, dataset, &which, reason].map(Cell::text);
            rows.push(vec![name, dataset, Cell::Count(cells.len()), which, reason]);
        }
    }
    section(
        "Not run",
        Table::new("not-run", "Runs without a result", &["sweep", "data set", "runs", "which", "reason"], rows),
    )
}

pub fn glossary() -> Section {
    let rows = GLOSSARY.map(|(key, meaning)| vec![Cell::text(key), Cell::text(meaning)]);
    section("Metrics", Table::new("metrics", "What each column means", &["column", "meaning"], rows))
}
