//! From sweeps to checked experiments on loaded data.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cdca_graph::{Dataset, DownloadProgress, LoadError, Loader, Presence};

use super::file::{Point, Sweep};
use super::unread::Readership;
use crate::config::Resolved;
use crate::{Config, Data, Description, EvalError, Experiment, KeyIndex, Registry};

/// A sweep never starts these downloads by itself.
const LARGE_DOWNLOADS: [&str; 1] = ["ogbn-arxiv"];

/// Loads a data set for a sweep. `None` stands for one that would need a large download.
pub fn load_unless_large(
    loader: &Loader,
    name: &str,
    progress: impl FnMut(DownloadProgress<'_>),
) -> Result<Option<Dataset>, LoadError> {
    let is_left_out = LARGE_DOWNLOADS.contains(&name) && loader.presence(name) == Presence::Absent;
    (!is_left_out).then(|| loader.load_with_progress(name, progress)).transpose()
}

/// Sweeps whose settings are checked and whose data is loaded. They share their cells and their trials.
#[derive(Debug)]
pub struct SweepPlan {
    pub(super) sweeps: Vec<(Sweep, Vec<Planned>)>,
    /// By a data set's name or path, and the columns that are read of it.
    data: BTreeMap<(String, String), Result<Data, Obstacle>>,
}

/// A point with its config, as far as that is known without data.
#[derive(Debug)]
pub(super) struct Planned {
    pub point: Point,
    pub preview: Config,
    pub description: Description,
    pub experiment: Result<Experiment, Obstacle>,
}

/// Why the cells of a point cannot start.
#[derive(Debug, Clone)]
pub(super) enum Obstacle {
    NotFetched,
    Failed(Arc<EvalError>),
}

impl SweepPlan {
    /// Checks every setting, and only then loads the data sets.
    pub fn new(registry: &Registry, sweeps: &[Sweep]) -> Result<Self, EvalError> {
        Self::with_source(registry, sweeps, |config| load_unless_large(&config.loader(), &config.dataset, |_| {}))
    }

    /// The same, with the data set of each config from `source`. Where it gives `None`, cells are listed as not run.
    pub fn with_source(
        registry: &Registry,
        sweeps: &[Sweep],
        mut source: impl FnMut(&Config) -> Result<Option<Dataset>, LoadError>,
    ) -> Result<Self, EvalError> {
        let mut names = BTreeSet::new();
        if let Some(twice) = sweeps.iter().find(|sweep| !names.insert(&sweep.name)) {
            return Err(EvalError::Syntax(format!("two sweeps are called {}: give one another `name`", twice.name)));
        }
        let previews = preview_all(registry, sweeps)?;

        let mut plan = Self { sweeps: Vec::new(), data: BTreeMap::new() };
        for (sweep, points) in sweeps.iter().zip(previews) {
            let mut planned = Vec::new();
            for (point, Resolved { config, description, .. }) in points {
                let load = || source(&config).map_err(Obstacle::from).and_then(checked);
                let data = plan.data.entry(data_key(&config)).or_insert_with(load).clone();
                let experiment = data.and_then(|data| Ok(set_up(registry, &point, data)?));
                let description =
                    experiment.as_ref().map_or(description, |experiment| experiment.description().clone());
                planned.push(Planned { point, preview: config, description, experiment });
            }
            plan.sweeps.push((sweep.clone(), planned));
        }
        Ok(plan)
    }

    /// Why some cells are left out, a sentence for each data set.
    pub fn left_out(&self) -> impl Iterator<Item = String> {
        let absent = self.data.iter().filter(|(_, data)| matches!(data, Err(Obstacle::NotFetched)));
        absent.map(|((name, _), _)| Obstacle::NotFetched.reason(name))
    }

    /// The distinct errors that keep cells from starting.
    pub fn errors(&self) -> Vec<Arc<EvalError>> {
        let planned = self.sweeps.iter().flat_map(|(_, points)| points);
        let errors = planned.filter_map(|planned| match &planned.experiment {
            Err(Obstacle::Failed(error)) => Some((error.to_string(), error.clone())),
            _ => None,
        });
        BTreeMap::from_iter(errors).into_values().collect()
    }

    /// The data set of one of its points.
    pub(super) fn data_of(&self, planned: &Planned) -> Option<&Data> {
        self.data.get(&data_key(&planned.preview))?.as_ref().ok()
    }

    /// The points that have seeds to run.
    pub(super) fn points(&self) -> impl Iterator<Item = &Planned> {
        self.sweeps.iter().filter(|(sweep, _)| sweep.has_runs()).flat_map(|(_, points)| points)
    }
}

/// Resolves every point without data, and checks that each changed setting is read by some point.
fn preview_all(registry: &Registry, sweeps: &[Sweep]) -> Result<Vec<Vec<(Point, Resolved)>>, EvalError> {
    let mut readership = Readership::new(KeyIndex::new(registry)?);
    let mut previews = Vec::new();
    for sweep in sweeps {
        let in_sweep = |error| EvalError::InSweep { name: sweep.name.clone(), error: Box::new(error) };
        let mut points = Vec::new();
        for point in sweep.points()? {
            let resolved = Resolved::new(registry, &point.settings, None).map_err(in_sweep)?;
            readership.note(sweep, &point, &resolved).map_err(in_sweep)?;
            resolved.config.backend.open()?;
            points.push((point, resolved));
        }
        previews.push(points);
    }
    readership.check().map(|()| previews)
}

fn data_key(config: &Config) -> (String, String) {
    (config.dataset.clone(), format!("{:?}", config.columns))
}

fn checked(loaded: Option<Dataset>) -> Result<Data, Obstacle> {
    let dataset = loaded.ok_or(Obstacle::NotFetched)?;
    dataset.check()?;
    Ok(dataset.into())
}

fn set_up(registry: &Registry, point: &Point, data: Data) -> Result<Experiment, EvalError> {
    Experiment::from_resolved(Resolved::new(registry, &point.settings, Some(data.traits()))?, data)
}

impl Point {
    /// Its config, as far as that is known without data. Keys that only other points read are left out.
    pub fn preview(&self, registry: &Registry) -> Result<Config, EvalError> {
        Ok(Resolved::new(registry, &self.settings, None)?.config)
    }
}

impl Planned {
    pub fn axes(&self) -> impl Iterator<Item = (&str, &toml::Value)> {
        self.point.axes.iter().map(|(key, value)| (key.strip_suffix(".name").unwrap_or(key), value))
    }

    /// One of its cells, in words.
    pub fn describe(&self, seed: u64) -> String {
        let axes = self.axes().map(|(key, value)| format!("{key} = {value}"));
        let parts = self.point.label.iter().cloned().chain(axes).chain([format!("seed {seed}")]);
        Vec::from_iter(parts).join(", ")
    }
}

impl Obstacle {
    pub fn reason(&self, dataset: &str) -> String {
        match self {
            Self::NotFetched => crate::store::not_fetched(dataset),
            Self::Failed(error) => format!("failed: {error}"),
        }
    }
}

impl<E: Into<EvalError>> From<E> for Obstacle {
    fn from(error: E) -> Self {
        Self::Failed(Arc::new(error.into()))
    }
}
