//! Reports: stored results as a page, and as tables in Markdown, CSV and LaTeX.

pub mod page;
pub mod sketch;
