//! What a report holds, and in which order.

mod builds;
mod chapters;
mod inventory;
mod own;
pub mod pictures;

use cdca_eval::store::StoredSweep;

pub use self::chapters::{Chapter, chapters};
pub use self::inventory::counts;
pub use self::own::{settings_that_vary, title_of};
use crate::document::{Block, Document, Section};
use crate::naming::Style;
use crate::paper::{PaperExperiment, verdicts};
use crate::results::{Results, distinct};
use crate::series::Series;
use crate::{ReportError, ReportOptions, runs};

pub fn document(sweeps: &[StoredSweep], options: &ReportOptions) -> Result<Document, ReportError> {
    let style = Style::new(sweeps, options);
    let experiments = PaperExperiment::all()?;
    let chapters = chapters(sweeps, &experiments, options)?;
    let all = Vec::from_iter(chapters.iter().flat_map(|chapter| &chapter.series));

    let mut sections = verdicts::sections(&judged(&chapters), &style)?;
    let opens_with_findings = !sections.is_empty();
    sections.push(inventory::datasets(sweeps, &chapters, &style));
    for chapter in &chapters {
        sections.push(section(chapter, &style)?);
    }
    sections.extend([inventory::not_run(sweeps, &style), builds::section(&chapters)]);
    let mut glossary = inventory::glossary(&sections, &style);
    let mut preface = warnings(sweeps, &all, &style);
    let guide = Block::Text(reading_guide(&style));
    if opens_with_findings {
        glossary.blocks.insert(0, guide)
    } else {
        preface.push(guide)
    };
    sections.push(glossary);
    for section in &mut sections {
        section.blocks.retain(|block| !block.is_empty());
    }
    sections.retain(|section| !section.blocks.is_empty());
    Ok(Document {
        title: options.title.clone().unwrap_or_else(|| "CDCA results".into()),
        preface,
        sections,
        runs: runs::render(&all)?,
    })
}

fn judged<'a>(chapters: &'a [Chapter<'a>]) -> verdicts::Sweeps<'a> {
    let judged = |chapter: &'a Chapter<'a>| {
        let missing = chapter.sweeps.iter().flat_map(|sweep| sweep.datasets_without_results());
        Some((chapter.experiment?.name, (Results::latest(&chapter.series), missing.collect())))
    };
    chapters.iter().filter_map(judged).collect()
}

fn section(chapter: &Chapter, style: &Style) -> Result<Section, ReportError> {
    let results = Results::latest(&chapter.series);
    let mut blocks = Vec::from_iter(caveat(&results.0, style));
    if !chapter.series.is_empty() {
        blocks.extend(chapter.warning.clone().map(Block::Warning));
    }
    let parts = match chapter.experiment.filter(|_| !style.options.changes_layout()) {
        Some(experiment) => experiment.parts.clone(),
        None => own::parts(&chapter.id, &results, style.options),
    };
    for part in parts {
        blocks.extend(part.blocks(&chapter.title, &results, style)?);
    }
    blocks.extend(builds::superseded(chapter, style));
    Ok(Section { title: chapter.title.clone(), blocks })
}

/// The warning for results whose unpoisoned model is no better than guessing.
fn caveat(all: &[&Series], style: &Style) -> Option<Block> {
    let caveat = all.iter().find_map(|series| series.caveat())?;
    let affected = all.iter().filter(|series| series.caveat().is_some());
    let datasets = distinct(affected.map(|series| style.data_name(series.data())));
    Some(Block::Warning(format!("{caveat} That concerns the results marked ‡, on {}.", datasets.join(", "))))
}

fn reading_guide(style: &Style) -> String {
    format!(
        "The command \"cdca report\" made this from stored runs. Rates are in percent: the mean over seeds ± {}. A range \
         that would leave the possible values is cut there, and given by its ends in brackets. Bold marks the best mean, \
         whether or not its lead is significant. Beside a method's name are the settings in which it departs from its \
         defaults. The last section explains each metric.",
        style.options.spread.words()
    )
}

fn warnings(sweeps: &[StoredSweep], all: &[&Series], style: &Style) -> Vec<Block> {
    let mut blocks = Vec::from_iter(caveat(all, style));
    if sweeps.iter().any(|sweep| sweep.quick) {
        let warning = "Quick runs use a synthetic graph, few seeds and mostly short training. Their figures and verdicts \
                       show that the pipeline works, and say nothing about the paper.";
        blocks.push(Block::Warning(warning.into()));
    } else if sweeps.iter().flat_map(|sweep| &sweep.datasets).any(|data| data.synthetic) {
        blocks.push(Block::Warning("Data marked as synthetic was generated. Its figures are not real results.".into()));
    }
    blocks.extend(builds::warning(all, style.options));
    blocks
}
