//! The baselines with their authors' settings, beside published figures.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Blocks;
use crate::document::{Block, Cell, Table};
use crate::results::{DATASET, METHOD, Results, Series};

/// The contents of `published.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Published {
    sources: BTreeMap<String, String>,
    figures: Vec<Figure>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Figure {
    attack: String,
    dataset: String,
    asr: f64,
    ca: f64,
    source: String,
}

pub fn section(results: &Results) -> Blocks {
    let Published { sources, figures } = toml::from_str(include_str!("published.toml"))?;
    let row = |series: &&Series| {
        let same = |figure: &&Figure| figure.attack == series.fact(METHOD) && figure.dataset == series.fact(DATASET);
        let published = figures.iter().find(same);
        let mut row = vec![Cell::Text(series.shown(DATASET)), Cell::Text(series.shown(METHOD))];
        row.push(Cell::Count(series.records[0].config.attack.rules.budget));
        for (metric, theirs) in [("asr", published.map(|figure| figure.asr)), ("ca", published.map(|figure| figure.ca))]
        {
            let ours = series.estimate(metric);
            let gap = ours.mean.zip(theirs).map(|(ours, theirs)| ours - theirs);
            row.extend([ours.into(), Cell::number(theirs), Cell::number(gap)]);
        }
        row.extend([series.estimate("neighbour_damage").into(), Cell::Count(series.records.len())]);
        row.push(published.map_or(Cell::Empty, |figure| Cell::text(&figure.source)));
        row
    };
    let header = [
        "data set",
        "attack",
        "budget",
        "asr",
        "published asr",
        "asr gap",
        "ca",
        "published ca",
        "ca gap",
        "neighbour_damage",
        "seeds",
        "source",
    ];
    let datasets = results.by(DATASET);
    let rows = datasets.iter().flat_map(|(_, results)| &results.0).map(row);
    let mut blocks = vec![
        Block::text(
            "Each baseline runs with the budget, target class, widths and weights of its authors' scripts, on their \
             split's shares. The split is drawn anew for each seed and all triggers go on at once, so the protocols \
             still differ. The page docs/baselines.md explains the gaps.",
        ),
        Block::Table(Table::new("baselines", "Measured and published figures", &header, rows)),
    ];
    blocks.extend(sources.iter().map(|(key, source)| Block::Text(format!("Source {key}: {source}"))));
    Ok(blocks)
}
