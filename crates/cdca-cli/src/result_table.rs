//! The table of a run, in words that need no paper.

use std::collections::BTreeMap;

use cdca_eval::Estimate;
use comfy_table::{CellAlignment, Table, presets};

/// `summary` as a table of what happens with and without triggers, then a few lines to judge it by.
pub fn render(summary: &BTreeMap<String, Estimate>) -> String {
    let value = |key: &str| estimate(summary, key);
    let mean = |key: &str| summary.get(key).and_then(|estimate| estimate.mean);

    let mut rates = table(["Percent of", "no triggers", "with triggers", "JSON key"]);
    let mut row = |label: &str, before: &str, after: &str| {
        let keys =
            if before.is_empty() || before.starts_with(after) { after.into() } else { format!("{before}, {after}") };
        rates.add_row([label, &value(before), &value(after), &keys]);
    };
    row("targets predicted as the target class", "", "asr");
    row("  those whose true class is another", "flip_rate_untriggered", "flip_rate");
    row("targets predicted right", "target_accuracy_untriggered", "target_accuracy");
    for k in 2.. {
        let Some(size) = mean(&format!("ring_{k}_size")) else { break };
        let who = if k == 2 { "their neighbours".into() } else { format!("nodes {} hops away", k - 1) };
        for (label, key) in
            [(format!("{who} ({size:.0}) predicted right"), "pac"), ("  predicted as the target class".into(), "asr")]
        {
            row(&label, &format!("{key}_{k}_untriggered"), &format!("{key}_{k}"));
        }
    }
    row("other test nodes predicted right", "ca", "pac");

    let mut checks = table(["To judge it by", "value", "JSON key"]);
    let caught_nothing = mean("edge_precision").is_none() && mean("node_precision").is_none();
    for (label, key) in [
        ("collateral damage: points of accuracy that neighbours lose", "neighbour_damage"),
        ("accuracy of a model trained without poison or defense", "clean_model_ca"),
        ("percent of targets that the triggers flip on that model", "clean_model_flip_rate"),
        ("size of trigger features, in sizes of real ones", "trigger_norm_ratio"),
        ("AUROC of the footprint detector; 50 is chance", "footprint_auroc"),
        ("percent of the edges that the defense cut that are poison", "edge_precision"),
        ("percent of poison edges that it cut", "edge_recall"),
        ("percent of the nodes that it flagged that are poison", "node_precision"),
        ("percent of poison nodes that it flagged", "node_recall"),
        ("percent of the original nodes that it flagged that are hosts", "host_precision"),
        ("percent of hosts that it flagged", "host_recall"),
    ] {
        if mean(key).is_some() && !(caught_nothing && key.ends_with("_recall")) {
            checks.add_row([label, &value(key), key]);
        }
    }
    format!("{}\n\n{}", rates.trim_fmt(), checks.trim_fmt())
}

/// A metric's mean, with its interval if it has one.
pub fn estimate(summary: &BTreeMap<String, Estimate>, key: &str) -> String {
    match summary.get(key) {
        Some(Estimate { mean: Some(mean), ci95: Some(ci95), .. }) => format!("{mean:.1} ± {ci95:.1}"),
        Some(Estimate { mean: Some(mean), .. }) => format!("{mean:.1}"),
        _ => "-".into(),
    }
}

/// The columns between the first and the last hold numbers.
pub fn table<const N: usize>(header: [&str; N]) -> Table {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.column_iter_mut().take(N - 1).skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table
}

/// Rows of aligned columns. Control characters in a user's text are spelled out, so that no terminal obeys them.
pub fn text_table<T: AsRef<str>, const COLUMNS: usize>(rows: impl IntoIterator<Item = [T; COLUMNS]>) -> String {
    let spelled = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    let rows = rows.into_iter().map(|row| row.map(|cell| String::from_iter(cell.as_ref().chars().map(spelled))));
    Table::new().load_style(presets::NOTHING).add_rows(rows).trim_fmt()
}
