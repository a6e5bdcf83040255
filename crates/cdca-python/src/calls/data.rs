//! The calls that read one data set and train no victim.

use std::path::PathBuf;

use cdca_cli::text::print_audit;
use cdca_eval::audit::{Findings, files};
use cdca_eval::{Config, EvalError};
use cdca_graph::Seed;
use cdca_models::{Backend, Context};
use cdca_report::ReportError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::{settings_of, with_text};
use crate::data::DataSources;
use crate::graph::{GraphContents, GraphHandle};
use crate::session::Session;

#[pyfunction]
pub fn load(
    watcher: &Bound<'_, PyAny>,
    held: &Bound<'_, PyDict>,
    dataset: String,
    settings: Bound<'_, PyDict>,
) -> PyResult<GraphHandle> {
    let (sources, settings) = (DataSources::new(held)?, settings_of(&[settings])?);
    Session::run(watcher, move |session| {
        let config = Config::for_reading(dataset, &settings)?;
        Ok(GraphHandle(GraphContents::Whole(sources.load(&config, session)?)))
    })
}

/// Returns the findings, and the data set without what they flag.
#[pyfunction]
pub fn audit(
    watcher: &Bound<'_, PyAny>,
    held: &Bound<'_, PyDict>,
    dataset: String,
    settings: Bound<'_, PyDict>,
    out: Option<PathBuf>,
) -> PyResult<(String, GraphHandle)> {
    let (sources, settings) = (DataSources::new(held)?, settings_of(&[settings])?);
    let is_a_file = held.is_empty();
    Session::run(watcher, move |session| {
        let config = Config::for_reading(dataset, &settings)?;
        let data = sources.load(&config, session)?.into();
        if let Some(folder) = &out {
            if is_a_file {
                config.loader().ensure_outside(&config.dataset, &folder.join(files::PAGE))?;
            }
            files::outputs(folder)?;
        }

        let context = Context::new(Backend::Cpu.open().map_err(EvalError::from)?.device, Seed(0));
        let findings = Findings::new(&data, &context.reporting_to(Some(session.stages(String::new()))))?;
        if let Some(folder) = &out {
            files::write(&findings, &cdca_report::audit::page(&findings).map_err(ReportError::from)?, folder)?;
        }
        let cleaned = GraphHandle(GraphContents::Whole(findings.audit.cleaned(&findings.dataset)));
        Ok((with_text(findings.to_json(), |text| print_audit(&findings, text))?, cleaned))
    })
}
