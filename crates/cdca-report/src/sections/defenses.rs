//! Every attack against every defense.

use super::Blocks;
use crate::document::{Block, Table};
use crate::results::{DATASET, DEFENSE, METHOD, Results};
use crate::tabulate::{Best, Column, Layout};
use cdca_eval::metrics::REMOVAL;

pub fn section(results: &Results) -> Blocks {
    let attacked = results.such_that(|series| series.fact("attack") != "none");
    let matrix = |metric: &str, results: &Results| -> Table {
        let layout = Layout::of_attacks(Column::across(results, DEFENSE, metric)).marking(Best::Defense);
        layout.table(&format!("defenses-{metric}"), &format!("{metric} under each defense"), results)
    };
    let on_clean = Table {
        id: "defenses-clean".into(),
        caption: "What each defense costs: ca on a clean graph".into(),
        ..matrix("ca", &results.with("attack", "none"))
    };
    let mut blocks = vec![
        Block::text(
            "This experiment is not in the paper. Each defense has one setting for all attacks, and knows neither the \
             hosts nor the target class. Here bold marks the best defense in each row. Defenses are ranked by \
             target_accuracy: flip_rate also falls when targets only move to another wrong class.",
        ),
        Block::Table(matrix("target_accuracy", &attacked)),
        Block::Folded(matrix("target_accuracy_untriggered", &attacked)),
        Block::Folded(matrix("flip_rate", &attacked)),
        Block::Folded(matrix("clean_model_flip_rate", &attacked)),
        Block::Table(on_clean),
        Block::Folded(matrix("ca", &attacked)),
        Block::Folded(matrix("neighbour_damage", &attacked)),
        Block::Folded(removal("defenses-removal", results)),
    ];
    blocks.extend(explained(
        guard(&attacked),
        "The guard aims to bring flip_rate down to flip_rate_untriggered. Its guarantee covers a trigger of at most \
         defense.guard.k nodes that touches the graph only at its host. SPEAR, a second anchor and a larger trigger \
         lie outside it.",
    ));
    blocks.extend(explained(
        footprints(&attacked.with(DEFENSE, "none")),
        "If collateral damage exposes a backdoor, as the paper argues, the detector's AUROC should rise with the damage.",
    ));
    Ok(blocks)
}

fn explained(table: Table, text: &str) -> Vec<Block> {
    if table.rows.is_empty() { Vec::new() } else { vec![Block::Table(table), Block::text(text)] }
}

/// The precision and recall of each defense.
pub fn removal(id: &str, results: &Results) -> Table {
    let acting = results.such_that(|series| series.fact(DEFENSE) != "none" && series.fact("attack") != "none");
    let layout = Layout::new(&[DATASET, DEFENSE, METHOD], Column::each(REMOVAL));
    layout.table(id, "Precision and recall of what each defense removes from the training graph", &acting)
}

fn guard(results: &Results) -> Table {
    let has_run = results.with(DEFENSE, "guard").first().is_some();
    let results = results.such_that(|series| has_run && ["none", "guard"].contains(&series.fact(DEFENSE)));
    let guarded = [
        "target_accuracy",
        "target_accuracy_untriggered",
        "flip_rate",
        "flip_rate_untriggered",
        "neighbour_damage",
        "ca",
        "clean_model_ca",
    ];
    let columns = [Column::at("flip_rate with no defense", "flip_rate", DEFENSE, "none")].into_iter();
    let columns = columns.chain(guarded.map(|metric| Column::at(metric, metric, DEFENSE, "guard")));
    let layout = Layout::of_attacks(columns.collect()).marking(Best::Nothing);
    layout.table("guard", "Under the guard (our extension): where it holds and where it fails", &results)
}

fn footprints(results: &Results) -> Table {
    let measured = results.such_that(|series| series.estimate("footprint_auroc").n > 0);
    let layout = Layout::of_attacks(Column::each(["footprint_auroc", "neighbour_damage", "flip_rate"]));
    layout.marking(Best::Nothing).table("footprint", "The footprint detector (our extension)", &measured)
}
