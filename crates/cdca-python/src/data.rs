//! The data sets of one call: those in Python's memory by their names, and any other from the usual loader.

use std::collections::HashMap;
use std::io::{self, Cursor, Read};
use std::sync::Arc;

use cdca_eval::Config;
use cdca_graph::{Columns, Dataset, DownloadProgress, LoadError, NamedArrays, read_arrays};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::graph::{GraphContents, GraphHandle};
use crate::session::Session;

/// The data sets that Python holds.
pub struct DataSources(HashMap<String, HeldData>);

enum HeldData {
    Loaded(Dataset),
    /// For each key, a function that returns an iterator over the blocks of a `.npy` file.
    Arrays(HashMap<String, Arc<Py<PyAny>>>),
}

impl DataSources {
    pub fn new(by_name: &Bound<'_, PyDict>) -> PyResult<Self> {
        by_name
            .iter()
            .map(|(name, data)| Ok((name.extract()?, HeldData::new(&data)?)))
            .collect::<PyResult<_>>()
            .map(Self)
    }

    /// The data set of `config`, which is downloaded if need be.
    pub fn load(&self, config: &Config, session: &Session) -> Result<Dataset, LoadError> {
        let from_files = || config.loader().load_with_progress(&config.dataset, downloads(session));
        self.held(config, session).unwrap_or_else(from_files)
    }

    /// The data set of `config`, if Python holds it.
    pub fn held(&self, config: &Config, session: &Session) -> Option<Result<Dataset, LoadError>> {
        let name = &config.dataset;
        Some(match self.0.get(name)? {
            HeldData::Arrays(arrays) => read_arrays(name, &PythonArrays { arrays, session }, &config.columns),
            HeldData::Loaded(dataset) if config.columns == Columns::default() => {
                Ok(Dataset { name: name.clone(), ..dataset.clone() })
            }
            HeldData::Loaded(_) => {
                let problem = "is loaded already: give columns.label and columns.drop to cdca.load".into();
                Err(LoadError::Invalid { path: name.into(), line: None, problem })
            }
        })
    }
}

impl HeldData {
    fn new(data: &Bound<'_, PyAny>) -> PyResult<Self> {
        if let Ok(GraphHandle(GraphContents::Whole(dataset))) = data.cast::<GraphHandle>().map(Bound::get) {
            return Ok(Self::Loaded(dataset.clone()));
        }
        let arrays: HashMap<String, Py<PyAny>> = data.extract()?;
        Ok(Self::Arrays(arrays.into_iter().map(|(key, blocks)| (key, Arc::new(blocks))).collect()))
    }
}

/// Reports a download as a task.
pub fn downloads(session: &Session) -> impl FnMut(DownloadProgress<'_>) {
    |DownloadProgress { file, bytes, total }| {
        session.report(&format!("downloading {file}"), bytes, total.unwrap_or(bytes))
    }
}

struct PythonArrays<'a> {
    arrays: &'a HashMap<String, Arc<Py<PyAny>>>,
    session: &'a Session,
}

impl NamedArrays for PythonArrays<'_> {
    fn keys(&self) -> Vec<String> {
        let mut keys = Vec::from_iter(self.arrays.keys().cloned());
        keys.sort_unstable();
        keys
    }

    fn open(&self, key: &str) -> io::Result<Box<dyn Read + '_>> {
        let start = self.arrays.get(key).ok_or(io::ErrorKind::NotFound)?.clone();
        let blocks = Arc::new(self.session.call(move |py| start.call0(py)));
        Ok(Box::new(BlockReader { blocks, current: Cursor::default(), session: self.session }))
    }
}

/// Reads a Python iterator of `bytes`, so that no array is ever copied whole.
struct BlockReader<'a> {
    blocks: Arc<Py<PyAny>>,
    current: Cursor<Vec<u8>>,
    session: &'a Session,
}

impl Read for BlockReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            let blocks = self.blocks.clone();
            self.current = Cursor::new(self.session.call(move |py| match blocks.bind(py).try_iter()?.next() {
                Some(block) => Ok(block?.cast_into::<PyBytes>()?.as_bytes().to_vec()),
                None => Ok(Vec::new()),
            }));
        }
        self.current.read(buffer)
    }
}
