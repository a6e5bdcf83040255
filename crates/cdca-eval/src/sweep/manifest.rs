//! The list of a sweep's cells, as a store keeps it.

use super::file::Sweep;
use super::plan::{Planned, SweepPlan};
use crate::EvalError;
use crate::store::{Manifest, ManifestCell, Store, digest};

impl SweepPlan {
    pub(super) fn save_manifests(&self, store: &Store) -> Result<(), EvalError> {
        self.sweeps.iter().try_for_each(|(sweep, points)| store.save_plan(self.manifest(sweep, points, store)))
    }

    fn manifest(&self, sweep: &Sweep, points: &[Planned], store: &Store) -> Manifest {
        let mut datasets = Vec::new();
        for data in points.iter().filter_map(|planned| self.data_of(planned)) {
            if !datasets.contains(data.info()) {
                datasets.push(data.info().clone());
            }
        }
        let seedless = points.iter().map(|Planned { point, .. }| {
            (&point.label, Vec::from_iter(point.settings.iter().filter(|(key, _)| !["seed", "seeds"].contains(key))))
        });
        let with_runs = points.iter().enumerate().filter(|_| sweep.has_runs());
        Manifest {
            name: sweep.name.clone(),
            title: sweep.title.clone(),
            quick: sweep.is_quick,
            plan: digest(format!("{:?}", Vec::from_iter(seedless))),
            build: String::new(),
            datasets,
            cells: with_runs.flat_map(|(point, planned)| planned.cells(point, store)).collect(),
        }
    }
}

impl Planned {
    fn cells(&self, point: usize, store: &Store) -> impl Iterator<Item = ManifestCell> {
        self.preview.seed_range().map(move |seed| ManifestCell {
            point,
            seed,
            label: self.point.label.clone(),
            axes: self.axes().map(|(key, value)| (key.into(), serde_json::json!(value))).collect(),
            key: self.experiment.as_ref().ok().map(|experiment| store.key(experiment, seed)),
            reason: self.experiment.as_ref().err().map(|obstacle| obstacle.reason(&self.preview.dataset)),
            ..ManifestCell::of(&self.preview)
        })
    }
}
