//! Made-up results for the tests of this crate.

use std::collections::BTreeMap;

use cdca_eval::store::{Origin, StoredCell, StoredSweep};
use cdca_eval::sweep::{Point, Sweep};
use cdca_eval::{Config, DataInfo, Description, Excerpt, Neighbour, Neighbourhood, Record, Registry};

use crate::document::{Cell, Table};
use crate::paper::DATA_SETS;
use crate::results::distinct;
use crate::{Report, ReportOptions};

pub type Figures = Vec<(&'static str, f64)>;

/// Three seeds of each config of `sweep`. A metric is what `figures` gives for the config, plus the seed.
pub fn made_up(sweep: &Sweep, figures: impl Fn(&Config) -> Figures) -> StoredSweep {
    made_up_seeds(3, sweep, figures)
}

/// The same for any number of seeds.
pub fn made_up_seeds(seeds: u64, sweep: &Sweep, figures: impl Fn(&Config) -> Figures) -> StoredSweep {
    let mut cells = Vec::new();
    let mut datasets = Vec::new();
    for (number, point) in sweep.points().unwrap().iter().enumerate() {
        let first = first_record(point);
        if !datasets.contains(&first.data) {
            datasets.push(first.data.clone());
        }
        for seed in 0..seeds {
            let metrics =
                figures(&first.config).into_iter().map(|(key, value)| (key.into(), Some(value + seed as f64)));
            let config = Config { seed, ..first.config.clone() };
            cells.push(cell(number, point, Record { config, metrics: metrics.collect(), ..first.clone() }));
        }
    }
    let (name, title) = (sweep.name().into(), sweep.title().into());
    StoredSweep { name, title, origin: Origin::Sweep, quick: false, datasets, cells }
}

fn first_record(point: &Point) -> Record {
    let config = point.preview(&Registry::default()).unwrap();
    let name = config.dataset.clone();
    let node = Neighbour { name: name.clone(), is_target: true, class: None, before: "a".into(), after: "b".into() };
    let excerpt = Excerpt { nodes: vec![Some(node), None], edges: vec![(0, 1)] };
    let record = Record {
        caveat: None,
        config,
        description: Description::default(),
        data: data_info(&name),
        metrics: BTreeMap::new(),
        provenance: None,
        seconds: BTreeMap::new(),
        neighbourhood: Some(Neighbourhood { target_class: "b".into(), excerpt }),
    };
    Record { description: Description::expected(&point.settings, &record).unwrap(), ..record }
}

/// One of the paper's data sets, or else a small synthetic one that is called after the end of its path.
fn data_info(path: &str) -> DataInfo {
    let known = DATA_SETS.into_iter().find(|(name, _)| *name == path);
    let [nodes, edges, features] = known.map_or([900, 800, 70], |(_, counts)| counts);
    let name = path.rsplit('/').next().unwrap().into();
    DataInfo { name, fingerprint: path.into(), synthetic: known.is_none(), nodes, edges, features, classes: 2 }
}

fn cell(number: usize, point: &Point, record: Record) -> StoredCell {
    let axis = |(key, value): (&str, _)| (key.trim_end_matches(".name").into(), serde_json::to_value(value).unwrap());
    StoredCell {
        point: number,
        label: point.label.clone(),
        dataset: record.config.dataset.clone(),
        attack: record.config.attack.name.clone(),
        defense: record.config.defense.name.clone(),
        description: Some(record.description.clone()),
        axes: point.axes.iter().map(axis).collect(),
        seed: record.config.seed,
        build: "build".into(),
        asked: 1,
        result: Ok(record),
    }
}

/// The ids of the tables in a report of `sweep`.
pub fn table_ids(sweep: &StoredSweep) -> Vec<String> {
    distinct(Report::new(std::slice::from_ref(sweep)).unwrap().0.tables().map(|table| table.id.clone()))
}

/// A table of the report of `sweep`, with only the given metrics if there are any.
#[track_caller]
pub fn table(sweep: &StoredSweep, id: &str, metrics: &[&str]) -> Table {
    let options = ReportOptions { metrics: metrics.iter().map(|&key| key.into()).collect(), ..Default::default() };
    let report = Report::with_options(std::slice::from_ref(sweep), &options).unwrap();
    let found = report.0.tables().find(|table| table.id == id);
    found.unwrap_or_else(|| panic!("no {id} among {:?}", table_ids(sweep))).clone()
}

/// Its rows as text, with bold figures between stars.
pub fn lines(table: &Table) -> Vec<String> {
    let written = |cell: &Cell| cell.written(str::to_owned, |text| format!("*{text}*"));
    table.rows.iter().map(|row| Vec::from_iter(row.iter().map(written)).join(" | ")).collect()
}
