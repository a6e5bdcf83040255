//! What `run` and `score` print.

use std::io::{self, Write};

use cdca_eval::referee::Usage;
use cdca_eval::store::build_id;
use cdca_eval::{Provenance, Record, RunResult};

use crate::result_table::{self, printable};

/// Prints the records of one config's seeds.
pub fn print(records: Vec<Record>, as_json: bool, out: &mut impl Write) -> io::Result<()> {
    // Hashing the program takes a moment, and only the JSON shows it.
    let build = if as_json { build_id()? } else { String::new() };
    let Some(result) = RunResult::new(records, build) else { return Ok(()) };
    if as_json {
        serde_json::to_writer_pretty(&mut *out, &result)?;
        return writeln!(out);
    }
    let provenance = result.runs[0].provenance.as_ref();
    let mut headline = Vec::from_iter(result.caveat.clone());
    headline.push(format!("{}, {}", result.title, seeds(&result)));
    headline.extend(provenance.map(|provenance| story(&result, provenance)).unwrap_or_default());
    let footer = provenance.map(|provenance| basis(&result, provenance)).unwrap_or_default();
    let lines = |lines: Vec<String>| Vec::from_iter(lines.iter().map(|line| printable(line))).join("\n");
    writeln!(out, "{}", [lines(headline), result_table::render(&result), lines(footer)].join("\n\n").trim_end())
}

fn seeds(result: &RunResult) -> String {
    let seeds = result.config.seed_range();
    match result.config.seeds {
        1 => format!("seed {}", seeds.start),
        _ => format!("seeds {} to {}, mean ± 95% interval", seeds.start, seeds.end - 1),
    }
}

/// What the attack did, by the referee's count.
fn story(result: &RunResult, first: &Provenance) -> Vec<String> {
    let usages = Vec::from_iter(result.runs.iter().flat_map(|run| &run.provenance).map(|run| run.used_in_training));
    let count = |of: fn(&Usage) -> usize| {
        let fewest = usages.iter().map(of).min().unwrap_or(0);
        let most = usages.iter().map(of).max().unwrap_or(0);
        if fewest == most { most.to_string() } else { format!("{fewest} to {most}") }
    };
    if first.used_at_test_time.hosts == 0 {
        return vec!["Nothing was poisoned, and the targets (half of the test nodes) got no trigger.".into()];
    }
    let hosts = count(|usage| usage.hosts);
    let class = &result.config.attack.target_class;
    let poisoned = match count(|usage| usage.labels) {
        _ if first.target_classes > 1 => {
            format!("{hosts} training nodes got a trigger for one of {} target classes.", first.target_classes)
        }
        labels if labels == hosts => {
            format!("{hosts} training nodes got a trigger and the label {class}, the target class.")
        }
        labels => format!(
            "{hosts} training nodes got a trigger for {class}, the target class, and {labels} of them that label."
        ),
    };
    vec![poisoned, "Then half of the test nodes, the targets, got a trigger too.".into()]
}

/// The split, and what was chosen, dropped or assumed.
fn basis(result: &RunResult, first: &Provenance) -> Vec<String> {
    let split = &first.split;
    let mut lines = vec![
        format!(
            "Split {} of seed {}: {} labelled, {} validation, {} other training nodes; {} targets, {} other test nodes.",
            split.hash.get(..8).unwrap_or(&split.hash),
            result.config.seed,
            split.labelled,
            split.validation,
            split.pool,
            split.targets,
            split.clean_test
        ),
        format!("Feature scaling: {}.", first.scaling),
    ];
    let runs = Vec::from_iter(result.runs.iter().flat_map(|run| &run.provenance));
    let balanced = runs.iter().filter(|run| run.balanced).count();
    if balanced > 0 {
        let when =
            if balanced < runs.len() { format!(" at {balanced} of {} seeds", runs.len()) } else { String::new() };
        lines.push(format!("All classes counted alike in training{when}: judge the victim by balanced_ca."));
    }
    lines.extend(first.notes.iter().cloned());
    lines
}
