//! What a report holds, and in which order.

mod baselines;
mod defenses;
mod generic;
mod inventory;
mod paper;
mod pictures;
mod verdicts;

use super::ReportError;
use super::document::{Block, Document, Section};
use super::results::{DATASET, DEFENSE, Results, distinct, series_of};
use cdca_eval::store::StoredSweep;

type Blocks = Result<Vec<Block>, ReportError>;

/// A sweep of `configs/`: its name, the axes that its section expects besides data set and attack, and that section.
type Known = (&'static str, &'static [&'static str], fn(&Results) -> Blocks);

const KNOWN: [Known; 8] = [
    ("table2", &[], paper::attacks),
    ("table3", &[DEFENSE], paper::under_defenses),
    ("fig3", &[paper::LAYERS], paper::depth),
    ("fig4", &[paper::BUDGET], paper::budget),
    ("fig5", &[], paper::ablations),
    ("fig6", &[paper::BETA, paper::GAMMA], paper::weights),
    ("baselines", &[], baselines::section),
    ("defenses", &[DEFENSE], defenses::section),
];

/// The place of a sweep in [`KNOWN`]. One that was given more axes is a user's own, whatever its name.
fn known(sweep: &StoredSweep) -> Option<usize> {
    KNOWN.iter().position(|(name, axes, _)| {
        let expected = |axis: &String| [DATASET, "attack"].iter().chain(*axes).any(|known| known == axis);
        *name == sweep.name && sweep.cells.iter().flat_map(|cell| cell.axes.keys()).all(expected)
    })
}

pub fn document(sweeps: &[StoredSweep]) -> Result<Document, ReportError> {
    let mut sweeps = Vec::from_iter(sweeps);
    sweeps.sort_by_key(|sweep| known(sweep).unwrap_or(KNOWN.len()));
    let series = sweeps.iter().map(|sweep| series_of(sweep)).collect::<Result<Vec<_>, _>>()?;
    let results = Vec::from_iter(series.iter().map(|series| Results(series.iter().collect())));
    let both = || sweeps.iter().copied().zip(&results);

    let mut sections = Vec::new();
    let judged = both().filter(|(sweep, _)| known(sweep).is_some());
    sections.push(verdicts::section(
        &judged.map(|(sweep, results)| (sweep.name.as_str(), (results, sweep.datasets_without_results()))).collect(),
    )?);
    sections.push(inventory::datasets(&sweeps));
    for (at, (sweep, results)) in both().enumerate().filter(|(_, (_, results))| results.first().is_some()) {
        let blocks = known(sweep).map_or_else(|| generic::section(at, sweep, results), |at| KNOWN[at].2(results))?;
        sections.push(Section { title: sweep.title.clone(), blocks });
    }
    sections.extend([inventory::not_run(&sweeps), inventory::glossary()]);
    sections.iter_mut().for_each(|section| section.blocks.retain(|block| !block.is_empty()));
    sections.retain(|section| !section.blocks.is_empty());
    Ok(Document { title: "CDCA results".into(), preface: preface(&sweeps, &results), sections })
}

fn preface(sweeps: &[&StoredSweep], results: &[Results]) -> Vec<Block> {
    let backends = distinct(results.iter().flat_map(|results| &results.0).map(|series| series.fact("backend")));
    let on = if backends.is_empty() { String::new() } else { format!(" on the backend {}", backends.join(" and ")) };
    let mut blocks = vec![Block::Text(format!(
        "Written by the command \"cdca report\" from stored runs{on}. Rates are in percent: the mean over seeds ± half \
         its 95% interval, from Student's t. Bold marks the best mean, whether or not its lead is significant; the \
         controls sba and none do not compete. The last section explains each metric."
    ))];
    if sweeps.iter().any(|sweep| sweep.quick) {
        let warning = "Quick runs use a synthetic graph, few seeds and mostly short training. Their figures and verdicts \
                       show that the pipeline works, and say nothing about the paper.";
        blocks.push(Block::Warning(warning.into()));
    } else if sweeps.iter().flat_map(|sweep| &sweep.datasets).any(|data| data.synthetic) {
        blocks.push(Block::Warning("Data marked as synthetic was generated. Its figures are not real results.".into()));
    }
    blocks
}
