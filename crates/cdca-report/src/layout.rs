//! What a section holds, as plain data, and how that becomes tables and figures.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::ReportError;
use crate::chart::ChartLayout;
use crate::document::Block;
use crate::naming::Style;
use crate::paper::published;
use crate::results::Results;
use crate::sections::pictures;
use crate::series::Series;
use crate::table::TableLayout;

/// Some values for each of some facts.
pub type Choices = BTreeMap<String, Vec<String>>;

/// One piece of a section, on some of its results. Without any such results it is left out.
#[derive(Debug, Clone, Deserialize)]
pub struct Part {
    #[serde(flatten)]
    pub content: Content,
    /// The values that these facts must have.
    #[serde(default)]
    pub only: Choices,
    /// The values that these facts must not have.
    #[serde(default)]
    pub except: Choices,
    /// A metric that the results must have.
    #[serde(default)]
    pub measured: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    Text(String),
    Table(TableLayout),
    Folded(TableLayout),
    Chart(ChartLayout),
    /// One target's neighbourhood in each data set, with the stem of the files.
    Pictures(String),
    /// The table that sets the results beside published figures, with the stem of its files.
    Published(String),
}

impl From<Content> for Part {
    fn from(content: Content) -> Self {
        Self { content, only: Choices::new(), except: Choices::new(), measured: None }
    }
}

impl Part {
    /// `title` names the experiment in captions that stand alone.
    pub fn blocks(&self, title: &str, results: &Results, style: &Style) -> Result<Vec<Block>, ReportError> {
        let results = results.such_that(|series| self.takes(series));
        if results.first().is_none() {
            return Ok(Vec::new());
        }
        Ok(match &self.content {
            Content::Text(text) => vec![Block::text(text)],
            Content::Table(layout) => layout.tables(title, &results, style).into_iter().map(Block::Table).collect(),
            Content::Folded(layout) => layout.tables(title, &results, style).into_iter().map(Block::Folded).collect(),
            Content::Chart(layout) => vec![layout.figure(&results, style)?],
            Content::Pictures(id) => pictures::neighbourhoods(id, &results, style)?,
            Content::Published(id) => published::blocks(id, title, &results, style)?,
        })
    }

    fn takes(&self, series: &Series) -> bool {
        let has = |(key, values): (&String, &Vec<String>)| values.iter().any(|value| value == series.fact(key));
        self.only.iter().all(has)
            && !self.except.iter().any(has)
            && self.measured.iter().all(|metric| series.has_measured(metric))
    }
}
