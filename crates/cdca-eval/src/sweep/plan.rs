//! From sweeps to checked experiments on loaded data.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cdca_graph::{Dataset, DownloadProgress, LoadError, Loader, Presence};

use super::file::{Point, Sweep};
use crate::{Config, Data, EvalError, Experiment, Registry};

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
pub struct Plan {
    pub(super) sweeps: Vec<(Sweep, Vec<Planned>)>,
    pub(super) data: BTreeMap<String, Result<Data, Obstacle>>,
}

/// A point with its config, as far as that is known without data.
#[derive(Debug)]
pub(super) struct Planned {
    pub point: Point,
    pub preview: Config,
    pub experiment: Result<Experiment, Obstacle>,
}

/// Why the cells of a point cannot start.
#[derive(Debug, Clone)]
pub(super) enum Obstacle {
    NotFetched,
    Failed(Arc<EvalError>),
}

impl Plan {
    /// Checks every setting, and only then loads the data sets.
    pub fn new(registry: &Registry, sweeps: &[Sweep]) -> Result<Self, EvalError> {
        Self::with_source(registry, sweeps, |name| load_unless_large(&Loader::from_env(), name, |_| {}))
    }

    /// The same, with data sets from `source`. Where it gives `None`, cells are listed as not run.
    pub fn with_source(
        registry: &Registry,
        sweeps: &[Sweep],
        mut source: impl FnMut(&str) -> Result<Option<Dataset>, LoadError>,
    ) -> Result<Self, EvalError> {
        let mut names = BTreeSet::new();
        if let Some(twice) = sweeps.iter().find(|sweep| !names.insert(&sweep.name)) {
            return Err(EvalError::Syntax(format!("two sweeps are called {}: give one another `name`", twice.name)));
        }
        let checked: Vec<_> = sweeps.iter().map(|sweep| check(registry, sweep)).collect::<Result<_, _>>()?;

        let mut data = BTreeMap::new();
        let mut set_up = |(point, preview): (Point, Config)| {
            let load = |name: &String| source(name)?.map(Data::from).ok_or(Obstacle::NotFetched);
            let data = data.entry(preview.dataset.clone()).or_insert_with_key(load).clone();
            let experiment = data.and_then(|data| Ok(Experiment::new(registry, &point.settings, data)?));
            Planned { point, preview, experiment }
        };
        let planned = checked.into_iter().map(|points| points.into_iter().map(&mut set_up).collect());
        Ok(Self { sweeps: sweeps.iter().cloned().zip(planned).collect(), data })
    }

    /// Why some cells are left out, a sentence for each data set.
    pub fn left_out(&self) -> impl Iterator<Item = String> {
        let absent = self.data.iter().filter(|(_, data)| matches!(data, Err(Obstacle::NotFetched)));
        absent.map(|(name, _)| Obstacle::NotFetched.reason(name))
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

    /// The points that have seeds to run.
    pub(super) fn points(&self) -> impl Iterator<Item = &Planned> {
        self.sweeps.iter().filter(|(sweep, _)| sweep.has_runs()).flat_map(|(_, points)| points)
    }
}

fn check(registry: &Registry, sweep: &Sweep) -> Result<Vec<(Point, Config)>, EvalError> {
    let preview = |point: Point| {
        let config = Config::preview(registry, &point.settings)
            .map_err(|error| EvalError::InSweep { name: sweep.name.clone(), error: Box::new(error) })?;
        config.backend.open()?;
        Ok((point, config))
    };
    sweep.points()?.into_iter().map(preview).collect()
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
