//! The table of claims.

use std::collections::BTreeMap;

use super::claims::{Claim, Claims, Comparison, READINGS, RULE, Verdict, judge};
use crate::document::{Block, Cell, Heading, Section, Table};
use crate::metric::Bounds;
use crate::naming::Style;
use crate::results::{Results, distinct};
use crate::{ReportError, Spread};

const VERDICTS: [Verdict; 4] = [Verdict::Holds, Verdict::DoesNotHold, Verdict::Inconclusive, Verdict::NotRun];

/// A claim with its comparisons under each reading.
type Tested<'a> = (&'a Claim, [Vec<Comparison>; 2]);

/// By name, each sweep's results and the data sets that it still lacks results for.
pub type Sweeps<'a> = BTreeMap<&'a str, (Results<'a>, Vec<String>)>;

/// Empty if none of the `sweeps` bears on a claim.
pub fn section(sweeps: &Sweeps<'_>, style: &Style) -> Result<Section, ReportError> {
    let title = "Which claims hold".into();
    let Claims { claim: claims, finding: findings } = Claims::built_in()?;
    let relevant =
        claims.iter().filter_map(|claim| sweeps.get(claim.sweep.as_str())).flat_map(|(results, _)| &results.0);
    let datasets = distinct(relevant.map(|series| style.data_name(series.data())));
    if datasets.is_empty() {
        return Ok(Section { title, blocks: Vec::new() });
    }
    let (claims, findings) = (tested(&claims, sweeps), tested(&findings, sweeps));
    let blocks = vec![
        Block::Text(format!(
            "The paper is \"Collateral Damage Constrained Backdoor Attacks on Graph Neural Networks\". Its equations \
             are reconstructed from its prose, so these verdicts are on that reconstruction, and no figure here is the \
             paper's. cdca is this project's reading, and cdca-literal follows the prose. Both, and all learned structure \
             baselines, share a generator recipe that the paper does not give. It scales down the trigger row next to \
             the host, which lowers the damage of every attack and narrows the gaps between them. The verdicts cover the data that ran: {}.",
            datasets.join(", ")
        )),
        Block::Table(tally(&claims)),
        Block::text(RULE),
        Block::Table(table("claims", "The paper's claims, by its sections", &claims)),
        Block::Table(table("findings", "This project's own statements, by the same rule", &findings)),
        Block::Folded(every_comparison(claims.iter().chain(&findings))),
    ];
    Ok(Section { title, blocks })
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
        let count = |verdict| claims.iter().filter(|(_, readings)| judge(&readings[at]).0 == verdict).count();
        [Cell::text(reading.cdca)].into_iter().chain(VERDICTS.map(count).map(Cell::Count)).collect()
    });
    let [a, b, c, d] = VERDICTS.map(|verdict| verdict.to_string());
    Table::new("tally", &format!("The paper's {} claims in short", claims.len()), &["reading", &a, &b, &c, &d], rows)
}

fn table(id: &str, caption: &str, claims: &[Tested]) -> Table {
    let rows = claims.iter().map(|(claim, readings)| {
        let verdicts = readings.iter().map(|comparisons| verdict(claim, comparisons));
        [Cell::text(&claim.id), Cell::text(&claim.text)].into_iter().chain(verdicts).collect()
    });
    let mut table = Table::new(id, caption, &["id", "claim"], rows);
    table.header.extend(READINGS.map(|reading| Heading { key: reading.cdca.into(), words: reading.cdca.into() }));
    table
}

fn verdict(claim: &Claim, comparisons: &[Comparison]) -> Cell {
    let (verdict, decider) = judge(comparisons);
    let count = |verdict| comparisons.iter().filter(|comparison| comparison.verdict() == verdict).count();
    let evidence = decider.map(|Comparison { name, difference, .. }| {
        let outcome = match figure(difference) {
            Cell::Empty => "was not run".into(),
            cell => format!("= {}", cell.plain()),
        };
        match (comparisons.len(), count(Verdict::Holds), count(Verdict::DoesNotHold)) {
            (1, ..) => format!("{name} {outcome}"),
            (all, hold, fail) => format!("{name} {outcome} (of {all} comparisons: {hold} for, {fail} against)"),
        }
    });
    Cell::Verdict { verdict, evidence: evidence.unwrap_or_else(|| format!("{} has no results for this", claim.sweep)) }
}

/// The verdicts rest on the interval, whatever spread the other tables show.
fn figure(difference: &cdca_eval::Estimate) -> Cell {
    Cell::mean(difference, Spread::Interval, Bounds::RATE.of_difference())
}

fn every_comparison<'a>(claims: impl Iterator<Item = &'a Tested<'a>>) -> Table {
    let rows = claims.flat_map(|(claim, [ours, literal])| {
        // A comparison among baselines is the same under both readings.
        let all = ours.iter().chain(literal.iter().filter(|comparison| !ours.contains(comparison)));
        all.filter(|comparison| comparison.difference.n > 0).map(|comparison| {
            let (difference, verdict) = (comparison.difference, Cell::Text(comparison.verdict().to_string()));
            vec![
                Cell::text(&claim.id),
                Cell::text(&comparison.name),
                figure(&difference),
                Cell::Count(difference.n),
                verdict,
            ]
        })
    });
    Table::new("comparisons", "Every comparison", &["id", "comparison", "difference", "seeds", "verdict"], rows)
}
