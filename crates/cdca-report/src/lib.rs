//! Reports: stored results as one page, and the same tables as Markdown, CSV and LaTeX.
//!
//! The `sections` turn sweeps into a `document` of plain text, tables and SVG. Each of the `formats` then escapes
//! that text in its own way. [`page`] and [`sketch`] serve other pages too.

pub mod audit;
mod chart;
mod claims;
mod document;
mod formats;
pub mod page;
mod results;
mod sections;
pub mod sketch;
mod tabulate;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cdca_graph::write_atomic;

use self::document::Document;
use self::formats::{csv, html, latex, markdown};
use cdca_eval::store::StoredSweep;

/// Why a report could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ReportError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("cannot fill a template: {0}")]
    Template(#[from] minijinja::Error),
    #[error("cannot draw a figure: {0}")]
    Figure(#[from] plotters::drawing::DrawingAreaErrorKind<io::Error>),
    #[error("cannot read the built-in claims or published figures: {0}")]
    BuiltIn(#[from] toml::de::Error),
    #[error(transparent)]
    Config(#[from] cdca_eval::EvalError),
}

/// The tables, figures and verdicts of some sweeps.
#[derive(Debug, Clone)]
pub struct Report(Document);

impl Report {
    /// A sweep of `configs/` gets its own section, and any other a table by the settings that vary in it.
    pub fn new(sweeps: &[StoredSweep]) -> Result<Self, ReportError> {
        sections::document(sweeps).map(Self)
    }

    /// The page. It needs no other file.
    pub fn html(&self) -> Result<String, ReportError> {
        Ok(html::render(&self.0)?)
    }

    /// Writes `report.html`, `report.md`, `figures/` and `tables/` into `folder`, and returns the page's path.
    pub fn write(&self, folder: &Path) -> Result<PathBuf, ReportError> {
        for table in self.0.tables() {
            write_atomic(folder.join(format!("tables/{}.csv", table.id)), |file| csv::write(table, file))?;
            write_text(&folder.join(format!("tables/{}.tex", table.id)), &latex::render(table))?;
        }
        self.write_markdown(&folder.join("report.md"))?;
        let page = folder.join("report.html");
        write_text(&page, &self.html()?).map(|()| page)
    }

    /// Writes the Markdown alone, with its SVG files in `figures/` beside it.
    pub fn write_markdown(&self, path: &Path) -> Result<(), ReportError> {
        for picture in self.0.pictures() {
            write_text(&path.with_file_name(picture.path()), &picture.svg)?;
        }
        write_text(path, &markdown::render(&self.0))
    }
}

fn write_text(path: &Path, text: &str) -> Result<(), ReportError> {
    Ok(write_atomic(path, |file| file.write_all(text.as_bytes()))?)
}
