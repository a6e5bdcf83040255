//! The sections for the paper's tables and figures.

use super::{Blocks, defenses, pictures};
use crate::chart::{Panel, figure};
use crate::document::Block;
use crate::results::{DATASET, DEFENSE, METHOD, Results};
use crate::tabulate::{Best, Column, Layout};

pub const LAYERS: &str = "victim.layers";
pub const BUDGET: &str = "attack.budget";
pub const BETA: &str = "attack.beta";
pub const GAMMA: &str = "attack.gamma";

/// Success and damage, as most tables show them.
pub const MAIN: [&str; 10] = [
    "asr",
    "flip_rate",
    "clean_model_flip_rate",
    "target_accuracy",
    "target_accuracy_untriggered",
    "ca",
    "pac",
    "asr_2",
    "pac_2",
    "neighbour_damage",
];
const PLOTTED: [&str; 3] = ["asr", "pac", "neighbour_damage"];

pub fn attacks(results: &Results) -> Blocks {
    let controls = [
        "flip_rate",
        "clean_model_flip_rate",
        "flip_rate_untriggered",
        "clean_model_ca",
        "asr_2_untriggered",
        "pac_2_untriggered",
        "trigger_norm_ratio",
    ];
    let panels = ["flip_rate", "asr_2", "neighbour_damage"].map(|metric| across_datasets(results, metric));
    let mut blocks = vec![
        Block::text(
            "Each attack poisons the training graph of a GCN, and then puts its triggers on half of the test nodes. \
             Read asr_2 together with neighbour damage: an attack can keep neighbours out of the target class and \
             still push them into another wrong one.",
        ),
        Block::Table(Layout::of_attacks(Column::each(MAIN)).table("table2", "Success and damage", results)),
        figure("table2", "Success on the targets, and the effect on their neighbours.", &panels, 3)?,
        Block::Table(Layout::of_attacks(Column::each(controls)).marking(Best::Nothing).table(
            "table2-controls",
            "Controls: the same triggers on an unpoisoned model, and the same model without triggers",
            results,
        )),
    ];
    for (at, (_, results)) in results.by(DATASET).iter().enumerate() {
        let shown = ["cdca", "gta", "ugba"].into_iter().filter_map(|method| results.with(METHOD, method).first());
        blocks.push(pictures::neighbourhoods(
            &format!("neighbourhood-{}", at + 1),
            &Results(shown.collect()),
            &[METHOD],
        )?);
    }
    Ok(blocks)
}

pub fn under_defenses(results: &Results) -> Blocks {
    let table = |metric: &str| {
        let caption = format!("{metric} under each of the paper's defenses");
        Layout::of_attacks(Column::across(results, DEFENSE, metric)).table(
            &format!("table3-{metric}"),
            &caption,
            results,
        )
    };
    Ok(vec![
        Block::text(
            "Prune and Isolate act in training and at inference, and od in training only. Accuracy is measured with \
             the defense on. A defense that works brings target_accuracy back up to target_accuracy_untriggered. A low \
             asr alone does not show that, as the targets may have moved to another wrong class.",
        ),
        Block::Table(table("asr")),
        Block::Table(table("target_accuracy")),
        Block::Folded(table("target_accuracy_untriggered")),
        Block::Folded(table("flip_rate")),
        Block::Folded(table("clean_model_flip_rate")),
        Block::Folded(table("ca")),
        Block::Folded(defenses::removal("table3-removal", results)),
    ])
}

pub fn depth(results: &Results) -> Blocks {
    let mut blocks = vec![Block::text(
        "Ring K holds the nodes K − 1 hops from the nearest target, and damage_K is the accuracy that they lose to the \
         triggers. The attacker's surrogate is as deep as the victim, unless a row says otherwise.",
    )];
    for (layers, results) in results.by(LAYERS) {
        let last_ring = results.first().map_or(0, |series| series.records[0].config.layers() + 1);
        let (id, datasets) = (format!("fig3-{layers}-layers"), results.by(DATASET));
        let mut panels = Vec::new();
        for (metric, first_ring) in [("asr", 1), ("damage", 2)] {
            let key = |ring| if ring == 1 { metric.into() } else { format!("{metric}_{ring}") };
            let line = |(name, results): (_, Results)| {
                (name, (first_ring..=last_ring).map(|ring| results.estimate(&key(ring))).collect())
            };
            panels.extend(datasets.iter().map(|(dataset, results)| Panel {
                title: format!("{dataset}: {metric}_K"),
                x_label: "ring K".into(),
                ticks: (first_ring..=last_ring).map(|ring| ring.to_string()).collect(),
                lines: results.by(METHOD).into_iter().map(line).collect(),
                joined: true,
            }));
        }
        let in_rings = |keys: [&'static str; 2]| {
            (2..=last_ring).flat_map(move |ring| keys.map(|key| key.replace('K', &ring.to_string())))
        };
        let main = Column::each(MAIN[..5].iter().map(|&key| key.into()).chain(in_rings(["asr_K", "damage_K"])));
        let details = Layout::of_attacks(Column::each(in_rings(["pac_K", "ring_K_size"])));
        blocks.extend([
            Block::Table(Layout::of_attacks(main).table(&id, &format!("{layers} layers"), &results)),
            figure(&id, &format!("{layers} layers. Ring 1 is the targets."), &panels, datasets.len().max(2))?,
            Block::Folded(details.table(
                &format!("{id}-rings"),
                &format!("{layers} layers: accuracy and size of each ring"),
                &results,
            )),
        ]);
    }
    Ok(blocks)
}

pub fn budget(results: &Results) -> Blocks {
    let table = Layout::new(&[DATASET, BUDGET, METHOD], Column::each(MAIN)).table("fig4", "Every budget", results);
    let caption = "The budget is the number of poisoned training nodes.";
    Ok(vec![figure("fig4", caption, &for_each_dataset(results, BUDGET, METHOD), 3)?, Block::Folded(table)])
}

pub fn ablations(results: &Results) -> Blocks {
    // Each reading stays next to its own ablations.
    let results = &Results(results.by("attack").into_iter().flat_map(|(_, results)| results.0).collect());
    let panels = PLOTTED.map(|metric| across_datasets(results, metric));
    Ok(vec![
        Block::text(
            "The victim has 3 layers. β = 0 drops the neighbour contrast, and γ = 0 the probability suppression.",
        ),
        Block::Table(Layout::of_attacks(Column::each(MAIN)).table("fig5", "CDCA with one part taken out", results)),
        figure("fig5", "CDCA with one part taken out.", &panels, 3)?,
    ])
}

pub fn weights(results: &Results) -> Blocks {
    let mut panels = for_each_dataset(&results.with(METHOD, "cdca"), GAMMA, BETA);
    panels.iter_mut().flat_map(|panel| &mut panel.lines).for_each(|(name, _)| name.insert_str(0, "β = "));
    let layout = Layout::new(&[DATASET, METHOD, BETA, GAMMA], Column::each(MAIN)).marking(Best::Nothing);
    let caption = "cdca on a victim of 4 layers. β weighs the neighbour contrast, and γ the probability suppression.";
    Ok(vec![
        figure("fig6", caption, &panels, 3)?,
        Block::Folded(layout.table("fig6", "Every pair of weights", results)),
    ])
}

/// Every attack side by side on each data set.
fn across_datasets(results: &Results, metric: &str) -> Panel {
    Panel { joined: false, x_label: String::new(), ..panel(metric, results, DATASET, METHOD, metric) }
}

/// A row of panels for each data set.
fn for_each_dataset(results: &Results, x: &str, lines: &str) -> Vec<Panel> {
    let row =
        |(dataset, results)| PLOTTED.map(|metric| panel(&format!("{dataset}: {metric}"), &results, x, lines, metric));
    results.by(DATASET).into_iter().flat_map(row).collect()
}

/// `metric` against the fact `x`, with a line for each value of the fact `lines`.
fn panel(title: &str, results: &Results, x: &str, lines: &str, metric: &str) -> Panel {
    let ticks = Vec::from_iter(results.by(x).into_iter().map(|(tick, _)| tick));
    let line = |(name, results): (_, Results)| {
        (name, ticks.iter().map(|tick| results.such_that(|series| series.shown(x) == *tick).estimate(metric)).collect())
    };
    let lines = results.by(lines).into_iter().map(line).collect();
    Panel { title: title.into(), x_label: x.into(), ticks, lines, joined: true }
}
