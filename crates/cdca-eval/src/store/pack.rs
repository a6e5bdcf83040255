//! Results in one small file: gzipped JSON, in which the seeds of a config share all but their metrics.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::Path;

use cdca_graph::LoadError;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde::{Deserialize, Serialize};

use super::{Origin, StoredCell, StoredSweep};
use crate::{DataInfo, EvalError, Record};

const VERSION: u64 = 1;
/// Metrics keep three decimals, two more than any table shows.
const PRECISION: f64 = 1000.0;
/// The most bytes of JSON that a file may unpack to.
const LARGEST: u64 = 2 << 30;

#[derive(Serialize, Deserialize)]
struct Pack<S> {
    cdca_pack: u64,
    sweeps: S,
}

#[derive(Serialize, Deserialize)]
struct PackedSweep {
    name: String,
    title: String,
    origin: Origin,
    quick: bool,
    datasets: Vec<DataInfo>,
    configs: Vec<PackedSeeds>,
}

/// Cells that differ only in their seed and their metrics.
#[derive(Serialize, Deserialize)]
struct PackedSeeds {
    /// The first, without its metrics.
    first: StoredCell,
    seeds: Vec<u64>,
    /// A value for each seed.
    metrics: BTreeMap<String, Vec<Option<f64>>>,
}

/// The contents of a file that [`read`](super::read) takes in the place of folders.
///
/// It keeps all that a report shows. It leaves out timings and provenance, and the neighbourhoods of later seeds.
pub fn pack(sweeps: &[StoredSweep]) -> io::Result<Vec<u8>> {
    let sweeps = Vec::from_iter(sweeps.iter().map(PackedSweep::of));
    let mut file = GzEncoder::new(Vec::new(), Compression::best());
    file.write_all(&serde_json::to_vec(&Pack { cdca_pack: VERSION, sweeps })?)?;
    file.finish()
}

pub(super) fn unpack(path: &Path) -> Result<Vec<StoredSweep>, EvalError> {
    let file = std::fs::File::open(path).map_err(|cause| LoadError::Unreadable { path: path.into(), cause })?;
    let foreign = |cause: &dyn std::fmt::Display| {
        EvalError::invalid(path, format!("is neither a folder of results nor a file from `cdca pack`: {cause}"))
    };
    let mut json = Vec::new();
    GzDecoder::new(file).take(LARGEST).read_to_end(&mut json).map_err(|cause| foreign(&cause))?;
    let header: Pack<serde::de::IgnoredAny> = serde_json::from_slice(&json).map_err(|cause| foreign(&cause))?;
    if header.cdca_pack != VERSION {
        let problem = format!("has format version {}, and this cdca reads {VERSION}", header.cdca_pack);
        return Err(EvalError::invalid(path, problem));
    }
    let Pack::<Vec<PackedSweep>> { sweeps, .. } = serde_json::from_slice(&json).map_err(|cause| foreign(&cause))?;
    let mut all_seeds = sweeps.iter().flat_map(|sweep| &sweep.configs);
    if !all_seeds.all(|config| config.metrics.values().all(|values| values.len() == config.seeds.len())) {
        return Err(EvalError::invalid(path, "is damaged: a metric does not have one value for each seed"));
    }
    Ok(sweeps.into_iter().map(PackedSweep::unpacked).collect())
}

impl PackedSweep {
    fn of(sweep: &StoredSweep) -> Self {
        let runs = sweep.cells.chunk_by(|one, other| shared_part(one) == shared_part(other));
        Self {
            name: sweep.name.clone(),
            title: sweep.title.clone(),
            origin: sweep.origin,
            quick: sweep.quick,
            datasets: sweep.datasets.clone(),
            configs: runs.map(PackedSeeds::of).collect(),
        }
    }

    fn unpacked(self) -> StoredSweep {
        let Self { name, title, origin, quick, datasets, configs } = self;
        StoredSweep {
            name,
            title,
            origin,
            quick,
            datasets,
            cells: configs.iter().flat_map(PackedSeeds::cells).collect(),
        }
    }
}

/// `cell` without what differs from seed to seed. The keys of its metrics stay.
fn shared_part(cell: &StoredCell) -> StoredCell {
    let mut shared = StoredCell { seed: 0, ..cell.clone() };
    if let Ok(record) = &mut shared.result {
        record.config.seed = 0;
        record.metrics.values_mut().for_each(|value| *value = None);
        record.seconds.clear();
        (record.provenance, record.neighbourhood) = (None, None);
    }
    shared
}

impl PackedSeeds {
    fn of(cells: &[StoredCell]) -> Self {
        let mut metrics: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (key, value) in cells.iter().flat_map(|cell| &cell.result).flat_map(|record| &record.metrics) {
            metrics.entry(key.clone()).or_default().push(value.map(|value| (value * PRECISION).round() / PRECISION));
        }
        let mut first = shared_part(&cells[0]);
        if let (Ok(shared), Ok(own)) = (&mut first.result, &cells[0].result) {
            shared.metrics.clear();
            shared.neighbourhood.clone_from(&own.neighbourhood);
        }
        Self { first, seeds: cells.iter().map(|cell| cell.seed).collect(), metrics }
    }

    fn cells(&self) -> impl Iterator<Item = StoredCell> {
        self.seeds.iter().enumerate().map(|(at, &seed)| {
            let mut cell = StoredCell { seed, ..self.first.clone() };
            if let Ok(Record { config, metrics, neighbourhood, .. }) = &mut cell.result {
                config.seed = seed;
                *metrics = self.metrics.iter().map(|(key, values)| (key.clone(), values[at])).collect();
                neighbourhood.take_if(|_| at > 0);
            }
            cell
        })
    }
}
