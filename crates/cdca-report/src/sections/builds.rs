//! What the report says where results come from several builds, or a config was run more than once.

use super::chapters::Chapter;
use super::settings_that_vary;
use crate::ReportOptions;
use crate::document::{Block, Cell, Section, Table};
use crate::naming::Style;
use crate::results::{Results, distinct};
use crate::series::{ATTACK, BUILD, DATASET, SeedRun, Series};
use crate::table::TableLayout;

fn builds<'a>(all: impl IntoIterator<Item = &'a Series<'a>>) -> Vec<&'a str> {
    distinct(all.into_iter().flat_map(|series| &series.runs).map(SeedRun::build))
}

pub fn warning(all: &[&Series], options: &ReportOptions) -> Option<Block> {
    let count = builds(all.iter().copied()).len();
    let means = match options.pool_builds {
        true => "As was asked for, their seeds are averaged together.",
        false => "No mean mixes them, unless --pool-builds asks for that.",
    };
    (count > 1).then(|| {
        Block::Warning(format!(
            "These results come from {count} builds of cdca. {means} The section Builds lists them."
        ))
    })
}

/// The results of a chapter that its main tables leave out.
pub fn superseded(chapter: &Chapter, style: &Style) -> Vec<Block> {
    let results = Results(chapter.series.iter().filter(|series| series.is_superseded).collect());
    let count: usize = results.iter().map(|series| series.runs.len()).sum();
    if count == 0 {
        return Vec::new();
    }
    let mut rows = vec![DATASET.to_owned(), ATTACK.into()];
    rows.extend(settings_that_vary(&results));
    rows.push(BUILD.into());
    let layout = TableLayout {
        id: format!("{}-superseded", chapter.id),
        caption: "Superseded results".into(),
        rows,
        metrics: style.options.metrics.clone(),
        ..TableLayout::default()
    };
    let warning = format!(
        "Not counted above: {count} of the stored runs. Their configs were run again, by another build, with another \
         version of a method, or with other predictions. They are in the next table, and in runs.csv."
    );
    let tables = layout.tables(&chapter.title, &results, style).into_iter().map(Block::Table);
    [Block::Warning(warning)].into_iter().chain(tables).collect()
}

/// Empty where there is only one.
pub fn section(chapters: &[Chapter]) -> Section {
    let mut rows = Vec::new();
    for chapter in chapters {
        for build in builds(&chapter.series) {
            let count = |is_superseded| {
                let series = chapter.series.iter().filter(|series| series.is_superseded == is_superseded);
                Cell::Count(series.flat_map(|series| &series.runs).filter(|run| run.build() == build).count())
            };
            rows.push(vec![Cell::text(&chapter.title), Cell::text(build), count(false), count(true)]);
        }
    }
    if builds(chapters.iter().flat_map(|chapter| &chapter.series)).len() < 2 {
        rows.clear();
    }
    let table = Table::new("builds", "Runs by build", &["section", "build", "counted", "superseded"], rows);
    Section { title: "Builds".into(), blocks: vec![Block::Table(table)] }
}
