//! All that the report knows of the paper: its experiments, their sections, and its claims.
//!
//! `experiments/` has a copy of each file in `configs/`. It is a copy so that a user who edits those files and builds
//! again does not change what counts as the paper's settings.

mod claims;
pub mod published;
#[cfg(test)]
mod tests;
pub mod verdicts;

use std::collections::BTreeMap;

use cdca_eval::store::{Origin, StoredSweep};
use cdca_eval::sweep::{Point, Sweep};
use cdca_eval::{Config, DataInfo, Description, EvalError, Settings, plain_value};
use cdca_models::Source;

pub use self::claims::Verdict;
use crate::ReportError;
use crate::layout::Part;
use crate::series::{ATTACK, DATASET, DEFENSE, ROLES, Series, series_of};

/// In the order of the report.
const FILES: [(&str, &str); 12] = [
    ("table1", include_str!("../../experiments/table1.toml")),
    ("table2", include_str!("../../experiments/table2.toml")),
    ("table3", include_str!("../../experiments/table3.toml")),
    ("fig3", include_str!("../../experiments/fig3.toml")),
    ("fig4", include_str!("../../experiments/fig4.toml")),
    ("fig5", include_str!("../../experiments/fig5.toml")),
    ("fig6", include_str!("../../experiments/fig6.toml")),
    ("recipe", include_str!("../../experiments/recipe.toml")),
    ("physics", include_str!("../../experiments/physics.toml")),
    ("baselines", include_str!("../../experiments/baselines.toml")),
    ("defenses", include_str!("../../experiments/defenses.toml")),
    ("certificates", include_str!("../../experiments/certificates.toml")),
];

/// The paper's data sets with their nodes, edges and features, which tell them from a user's graph of the same name.
pub const DATA_SETS: [(&str, [usize; 3]); 4] = [
    ("cora", [2708, 5278, 1433]),
    ("citeseer", [3327, 4552, 3703]),
    ("pubmed", [19_717, 44_324, 500]),
    ("ogbn-arxiv", [169_343, 1_157_799, 128]),
];

/// The same for Coauthor Physics, which only experiments of this project use.
const PHYSICS: (&str, [usize; 3]) = ("physics", [34_493, 247_962, 8415]);

/// One of the files in `configs/`.
#[derive(Debug)]
pub struct PaperExperiment {
    pub name: &'static str,
    pub title: String,
    /// Its section.
    pub parts: Vec<Part>,
    file: Sweep,
}

impl PaperExperiment {
    pub fn all() -> Result<Vec<Self>, ReportError> {
        let mut sections = sections()?;
        let experiment = |(name, text)| {
            let file = Sweep::from_toml(text)?;
            Ok(Self { name, title: file.title().into(), parts: sections.remove(name).unwrap_or_default(), file })
        };
        FILES.into_iter().map(experiment).collect()
    }

    /// Whether every result of `sweep` has this experiment's settings.
    ///
    /// A few runs with the defaults fit several experiments. So a sweep that lacks some of the configs, as one that was
    /// narrowed by a flag does, must also have the experiment's name.
    pub fn is_run_by(&self, sweep: &StoredSweep) -> Result<bool, EvalError> {
        if sweep.origin != Origin::Sweep || !sweep.datasets.iter().all(|data| sweep.quick || is_known(data)) {
            return Ok(false);
        }
        if sweep.cells.is_empty() || self.parts.is_empty() {
            return Ok(sweep.cells.is_empty() && self.parts.is_empty() && sweep.name == self.name);
        }
        let all = series_of([sweep], false)?;
        let points = self.points(sweep.quick)?;
        let mut is_met = vec![false; points.len()];
        for series in &all {
            match points.iter().position(|point| is_run_of(point, series)) {
                Some(at) => is_met[at] = true,
                None => return Ok(false),
            }
        }
        let is_wanted = |point: &Point| all.iter().any(|series| series.fact(DATASET) == chosen(point, DATASET));
        let is_listed = |(point, is_met): (&Point, bool)| is_met || !is_wanted(point) || lacks_a_result(point, sweep);
        Ok(!all.is_empty() && (sweep.name == self.name || points.iter().zip(is_met).all(is_listed)))
    }

    fn points(&self, is_quick: bool) -> Result<Vec<Point>, EvalError> {
        if is_quick { self.file.clone().quick().points() } else { self.file.points() }
    }
}

fn sections() -> Result<BTreeMap<String, Vec<Part>>, toml::de::Error> {
    toml::from_str(include_str!("sections.toml"))
}

/// The name of what fills `role`.
fn chosen(point: &Point, role: &str) -> String {
    let key = if role == DATASET { role.into() } else { format!("{role}.name") };
    let usual = || Settings::of(&Config::default()).ok()?.get(&key).map(plain_value);
    point.settings.get(&key).map(plain_value).or_else(usual).unwrap_or_default()
}

/// Whether `series` has the methods of `point`, and departs from their defaults just as that does.
fn is_run_of(point: &Point, series: &Series) -> bool {
    let record = series.record();
    let is_built_in = |role| series.methods(role).all(|(_, source)| *source != Source::User);
    point.label.as_deref() == series.label()
        && ROLES.into_iter().all(|role| chosen(point, role) == series.fact(role) && is_built_in(role))
        && Description::expected(&point.settings, record)
            .is_ok_and(|expected| expected.departures == record.description.departures)
}

fn lacks_a_result(point: &Point, sweep: &StoredSweep) -> bool {
    let names = [DATASET, ATTACK, DEFENSE].map(|role| chosen(point, role));
    let mut open = sweep.cells.iter().filter(|cell| cell.result.is_err());
    open.any(|cell| cell.label == point.label && [&cell.dataset, &cell.attack, &cell.defense] == names.each_ref())
}

fn is_known(data: &DataInfo) -> bool {
    is_the_papers(data) || (!data.synthetic && (&*data.name, [data.nodes, data.edges, data.features]) == PHYSICS)
}

pub fn is_the_papers(data: &DataInfo) -> bool {
    !data.synthetic && DATA_SETS.contains(&(&data.name, [data.nodes, data.edges, data.features]))
}
