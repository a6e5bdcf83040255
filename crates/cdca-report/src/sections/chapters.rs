//! Which stored sweeps are reported together, and under which title.

use std::collections::HashSet;

use cdca_eval::store::{Origin, StoredSweep};

use super::title_of;
use crate::paper::PaperExperiment;
use crate::series::{Series, series_of};
use crate::{ReportError, ReportOptions};

const LONGEST_ID: usize = 40;
/// How the names start of the files that are not called after a chapter.
const RESERVED_IDS: [&str; 12] = [
    "opening",
    "table1",
    "tally",
    "claims",
    "findings",
    "comparisons",
    "not",
    "builds",
    "metrics",
    "guard",
    "footprint",
    "neighbourhood",
];

/// The results behind one section.
#[derive(Debug)]
pub struct Chapter<'a> {
    /// What the names of its files start with.
    pub id: String,
    pub title: String,
    pub sweeps: Vec<&'a StoredSweep>,
    pub series: Vec<Series<'a>>,
    /// The experiment of the paper whose settings it has.
    pub experiment: Option<&'a PaperExperiment>,
    pub warning: Option<String>,
}

/// First the paper's experiments, then each other sweep, and then all single runs together.
pub fn chapters<'a>(
    sweeps: &'a [StoredSweep],
    experiments: &'a [PaperExperiment],
    options: &ReportOptions,
) -> Result<Vec<Chapter<'a>>, ReportError> {
    let (mut singles, mut rest): (Vec<_>, Vec<_>) = sweeps.iter().partition(|sweep| sweep.origin == Origin::Single);
    let mut chapters = Vec::new();
    for experiment in experiments {
        let runs = take_runs_of(experiment, &mut rest)?;
        if !runs.is_empty() {
            let chapter = Chapter::new(experiment.name, &runs[0].title, runs, options)?;
            chapters.push(Chapter { experiment: Some(experiment), ..chapter });
        }
    }
    for (at, &sweep) in rest.iter().enumerate() {
        let later = rest[..at].iter().filter(|other| other.name == sweep.name).count();
        let (title, warning) = title_of(sweep, experiments)?;
        let chapter = match later {
            0 => Chapter::new(&sweep.name, &title, vec![sweep], options)?,
            _ => {
                let title = format!("{title} (earlier sweep {later} of this name)");
                Chapter::new(&format!("{}-earlier-{later}", sweep.name), &title, vec![sweep], options)?
            }
        };
        chapters.push(Chapter { warning, ..chapter });
    }
    singles.sort_by_key(|sweep| sweep.cells.iter().map(|cell| cell.asked).min());
    match singles[..] {
        [] => {}
        [only] => chapters.push(Chapter::new("runs", &only.title, singles, options)?),
        _ => chapters.push(Chapter::new("runs", "Single runs and scores", singles, options)?),
    }
    if let ([only], Some(title)) = (&mut chapters[..], &options.title) {
        only.title.clone_from(title);
    }
    keep_ids_apart(&mut chapters);
    Ok(chapters)
}

/// The quick form of an experiment counts only where the real one has not run.
fn take_runs_of<'a>(
    experiment: &PaperExperiment,
    sweeps: &mut Vec<&'a StoredSweep>,
) -> Result<Vec<&'a StoredSweep>, ReportError> {
    let mut runs = Vec::new();
    for &sweep in sweeps.iter() {
        if experiment.is_run_by(sweep)? {
            runs.push(sweep);
        }
    }
    if runs.iter().any(|sweep| !sweep.quick) {
        runs.retain(|sweep| !sweep.quick);
    }
    sweeps.retain(|sweep| !runs.iter().any(|run| std::ptr::eq(*run, *sweep)));
    Ok(runs)
}

impl<'a> Chapter<'a> {
    fn new(
        name: &str,
        title: &str,
        sweeps: Vec<&'a StoredSweep>,
        options: &ReportOptions,
    ) -> Result<Self, ReportError> {
        let id = name.chars().take(LONGEST_ID).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        let series = series_of(sweeps.iter().copied(), options.pool_builds)?;
        Ok(Self { id, title: title.into(), sweeps, series, experiment: None, warning: None })
    }
}

/// Only a chapter's own files add a hyphen to its id, so different ids never lead to one file.
fn keep_ids_apart(chapters: &mut [Chapter]) {
    let mut taken = HashSet::from(RESERVED_IDS.map(String::from));
    for chapter in chapters {
        // Some file systems ignore case.
        while !taken.insert(chapter.id.to_lowercase()) && chapter.experiment.is_none() {
            chapter.id.push('_');
        }
    }
}
