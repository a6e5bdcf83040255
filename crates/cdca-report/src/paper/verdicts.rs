//! The findings, and the table of claims.

use std::collections::BTreeMap;

use super::claims::{Claim, Claims, Comparison, Judgement, READINGS, RULE, Verdict, corrected, judge, seeds_to_decide};
use crate::document::{Block, Cell, Heading, Section, Table};
use crate::metric::Bounds;
use crate::naming::Style;
use crate::results::{Results, distinct};
use crate::{ReportError, Spread};

const INTRODUCTION: &str = "A backdoor attack attaches a small subgraph, the trigger, to a few training nodes, so that \
    the trained model puts any node with a trigger into the attacker's target class. Collateral damage is the accuracy \
    that the neighbours of such nodes lose. The paper \"Collateral Damage Constrained Backdoor Attacks on Graph Neural \
    Networks\" avoids it with two terms in the trigger's loss, and calls its attack CDCA.";

/// A claim with its comparisons under each reading.
type Tested<'a> = (&'a Claim, [Vec<Comparison>; 2]);

/// By name, each sweep's results and the data sets that it still lacks results for.
pub type Sweeps<'a> = BTreeMap<&'a str, (Results<'a>, Vec<String>)>;

/// The findings and the verdicts, which open a report. There are none if none of the `sweeps` bears on a claim.
pub fn sections(sweeps: &Sweeps<'_>, style: &Style) -> Result<Vec<Section>, ReportError> {
    let Claims { claim: claims, finding: findings } = Claims::built_in()?;
    let relevant = claims.iter().chain(&findings).filter_map(|claim| sweeps.get(claim.sweep.as_str()));
    let datasets = distinct(relevant.flat_map(|(results, _)| &results.0).map(|series| style.data_name(series.data())));
    if datasets.is_empty() {
        return Ok(Vec::new());
    }
    let (claims, findings) = (tested(&claims, sweeps), tested(&findings, sweeps));

    let mut opening = vec![Block::text(INTRODUCTION)];
    if let Some((results, _)) = sweeps.get("table2") {
        for part in super::sections()?.remove("opening").unwrap_or_default() {
            opening.extend(part.blocks("", results, style)?);
        }
    }
    opening.push(Block::Table(table("findings", "This project's own statements", &findings, 1)));
    opening.push(Block::Table(tally(&claims)));

    let verdicts = vec![
        Block::Text(format!(
            "The paper's equations are reconstructed from its prose, so these verdicts are on that reconstruction, and \
             no figure here is the paper's. cdca is this project's reading, and cdca-literal follows the prose. Under \
             both, and under every baseline that learns a subgraph, a trigger starts as a chain whose near end is scaled \
             down. That is this project's choice. It lowers the damage of these attacks and narrows the gaps between \
             them. The verdicts cover the data that ran: {}.",
            datasets.join(", ")
        )),
        Block::Table(table("claims", "The paper's claims, by its sections", &claims, READINGS.len())),
        Block::text(RULE),
        Block::Folded(every_comparison(claims.iter().chain(&findings))),
    ];
    let section = |title: &str, blocks| Section { title: title.into(), blocks };
    Ok(vec![section("Findings", opening), section("Which claims hold", verdicts)])
}

fn tested<'a>(claims: &'a [Claim], sweeps: &Sweeps<'_>) -> Vec<Tested<'a>> {
    let comparisons = |claim: &Claim, reading| {
        sweeps
            .get(claim.sweep.as_str())
            .map(|(results, missing)| claim.comparisons(reading, results, missing))
            .unwrap_or_default()
    };
    claims.iter().map(|claim| (claim, READINGS.map(|reading| comparisons(claim, reading)))).collect()
}

fn tally(claims: &[Tested]) -> Table {
    let rows = READINGS.iter().enumerate().map(|(at, reading)| {
        let count = |verdict| claims.iter().filter(|(_, readings)| judge(&readings[at]).verdict == verdict).count();
        [Cell::text(reading.cdca)].into_iter().chain(Verdict::ALL.map(count).map(Cell::Count)).collect()
    });
    let mut table = Table::new("tally", &format!("The paper's {} claims in short", claims.len()), &["reading"], rows);
    table.header.extend(Verdict::ALL.map(|verdict| Heading::new(&verdict.to_string())));
    table
}

/// With a column for each of the first `readings`.
fn table(id: &str, caption: &str, claims: &[Tested], readings: usize) -> Table {
    let rows = claims.iter().map(|(claim, tested)| {
        let verdicts = tested[..readings].iter().map(|comparisons| verdict(claim, comparisons));
        [Cell::text(&claim.id), Cell::text(&claim.text)].into_iter().chain(verdicts).collect()
    });
    let mut table = Table::new(id, caption, &["id", "claim"], rows);
    let names = READINGS[..readings].iter().map(|reading| reading.cdca);
    table.header.extend(names.map(|name| Heading { key: name.into(), words: name.into() }));
    table
}

fn verdict(claim: &Claim, comparisons: &[Comparison]) -> Cell {
    let judgement = judge(comparisons);
    let evidence = match judgement.decider {
        Some(decider) => evidence(decider, comparisons),
        None => format!("{} has no results for this", claim.sweep),
    };
    Cell::Verdict { verdict: judgement.verdict, scope: scope(&judgement, comparisons), evidence }
}

/// As in `(holds on cora, citeseer; inconclusive on pubmed; about 40 seeds would decide)`.
fn scope(judgement: &Judgement, comparisons: &[Comparison]) -> String {
    let mut parts = Vec::new();
    for verdict in Verdict::ALL {
        let datasets = judgement.by_dataset.iter().filter(|(_, found)| *found == verdict);
        let datasets = Vec::from_iter(datasets.map(|(dataset, _)| *dataset));
        if (1..judgement.by_dataset.len()).contains(&datasets.len()) {
            parts.push(format!("{verdict} on {}", datasets.join(", ")));
        }
    }
    let is_complete = comparisons.iter().all(|comparison| comparison.difference.std.is_some());
    if judgement.verdict == Verdict::Inconclusive && is_complete {
        parts.push(match seeds_to_decide(comparisons) {
            Some(seeds) => format!("about {seeds} seeds would decide"),
            None => "no practical number of seeds would decide".into(),
        });
    }
    if parts.is_empty() { String::new() } else { format!("({})", parts.join("; ")) }
}

fn evidence(Comparison { name, difference, .. }: &Comparison, comparisons: &[Comparison]) -> String {
    let outcome = match figure(difference) {
        Cell::Empty => "was not run".into(),
        cell => format!("= {}", cell.plain()),
    };
    let verdicts = corrected(comparisons);
    let count = |wanted: &[Verdict]| verdicts.iter().filter(|verdict| wanted.contains(verdict)).count();
    match (comparisons.len(), count(&[Verdict::Holds]), count(&[Verdict::DoesNotHold, Verdict::NoEffect])) {
        (1, ..) => format!("{name} {outcome}"),
        (all, hold, fail) => format!("{name} {outcome} (of {all} comparisons: {hold} for, {fail} against)"),
    }
}

/// The verdicts rest on the interval, whatever spread the other tables show.
fn figure(difference: &cdca_eval::Estimate) -> Cell {
    Cell::mean(difference, Spread::Interval, Bounds::RATE.of_difference())
}

fn every_comparison<'a>(claims: impl Iterator<Item = &'a Tested<'a>>) -> Table {
    let rows = claims.flat_map(|(claim, [ours, literal])| {
        let [ours, mut literal] = [ours, literal].map(|all| Vec::from_iter(all.iter().zip(corrected(all))));
        // A comparison among baselines is the same under both readings.
        literal.retain(|judged| !ours.contains(judged));
        let all = ours.into_iter().chain(literal).filter(|(comparison, _)| comparison.difference.n > 0);
        all.map(|(Comparison { name, difference, .. }, verdict)| {
            let [id, name, verdict] = [&claim.id, name, &verdict.to_string()].map(Cell::text);
            vec![id, name, figure(difference), Cell::Count(difference.n), verdict]
        })
    });
    Table::new("comparisons", "Every comparison", &["id", "comparison", "difference", "seeds", "verdict"], rows)
}
