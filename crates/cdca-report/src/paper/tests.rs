//! The paper's experiments and claims, on made-up results.

use std::fs;
use std::path::Path;

use cdca_eval::store::{StoredCell, StoredSweep, not_fetched};
use cdca_eval::{Config, Settings, metrics};

use super::claims::{Claims, READINGS};
use super::{FILES, PaperExperiment, Verdict};
use crate::document::Cell;
use crate::results::Results;
use crate::series::series_of;
use crate::testing::{Figures, lines, made_up, made_up_seeds, table, table_ids};

fn table2(overrides: &str) -> StoredSweep {
    let experiment = PaperExperiment::all().unwrap().into_iter().find(|known| known.name == "table2").unwrap();
    let settings = Settings::from_toml(&format!("dataset = 'cora'\n{overrides}")).unwrap();
    let figures = |config: &Config| match config.attack.name.as_str() {
        "cdca" => vec![("asr", 69.0), ("asr_2", 28.0)],
        "cdca-literal" => vec![("asr", 60.0), ("asr_2", 5.0)],
        _ => vec![("asr", 70.0), ("asr_2", 30.0)],
    };
    StoredSweep { name: "table2".into(), ..made_up_seeds(5, &experiment.file.with(&settings), figures) }
}

/// Under each reading, with its evidence.
fn verdicts(sweep: &StoredSweep, id: &str) -> [(Verdict, String); 2] {
    let row = table(sweep, "claims", &[]).rows.into_iter().find(|row| row[0] == Cell::text(id)).unwrap();
    [2, 3].map(|at| match row[at].clone() {
        Cell::Verdict { verdict, evidence, .. } => (verdict, evidence),
        other => panic!("{other:?} is no verdict"),
    })
}

#[test]
fn the_built_in_experiments_are_the_files_in_configs() {
    let configs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../configs");
    for (name, text) in FILES {
        assert_eq!(fs::read_to_string(configs.join(format!("{name}.toml"))).unwrap(), text, "{name}");
    }
}

#[test]
fn every_claim_compares_two_different_figures_that_its_experiment_gives() {
    static ALL: &[metrics::Metric] = &metrics::ALL;
    let every_metric = |_: &Config| -> Figures {
        let of_rings = ["asr_2", "asr_2_untriggered", "pac_2", "pac_2_untriggered", "pac_3", "pac_3_untriggered"];
        ALL.iter().map(|metric| &*metric.key).chain(of_rings).map(|key| (key, 50.0)).collect()
    };
    let Claims { claim: claims, finding: findings } = Claims::built_in().unwrap();
    let mut unchecked = Vec::from_iter(claims.iter().chain(&findings));
    for experiment in PaperExperiment::all().unwrap() {
        let sweep = made_up(&experiment.file, every_metric);
        let series = series_of([&sweep], false).unwrap();
        for claim in unchecked.extract_if(.., |claim| claim.sweep == experiment.name) {
            let comparisons = claim.comparisons(READINGS[0], &Results::latest(&series), &[]);
            assert!(!comparisons.is_empty(), "{}", claim.id);
            for comparison in comparisons {
                let name = comparison.name;
                assert_eq!(comparison.difference.n, 3, "{}: {name}", claim.id);
                assert!(!name.contains(":  −") && !name.ends_with("− "), "{}: {name}", claim.id);
            }
        }
    }
    assert!(unchecked.is_empty(), "{unchecked:?}");
}

#[test]
fn each_reading_gets_its_own_verdict_with_the_figure_that_decided_it() {
    let sweep = table2("");
    let [ours, literal] = verdicts(&sweep, "5.2d");
    assert_eq!((ours.0, literal.0), (Verdict::Holds, Verdict::DoesNotHold));
    assert_eq!(literal.1, "cora, asr: cdca-literal − gta = -10.0 ± 0.0 (of 4 comparisons: 0 for, 4 against)");
    assert_eq!(verdicts(&sweep, "5.2b").map(|(verdict, _)| verdict), [Verdict::Holds; 2]);
    for absent in ["5.2f", "5.3a"] {
        assert_eq!(verdicts(&sweep, absent).map(|(verdict, _)| verdict), [Verdict::NotRun; 2]);
    }
}

#[test]
fn a_failed_baseline_is_listed_and_keeps_a_claim_from_holding() {
    let mut sweep = table2("");
    sweep.cells.iter_mut().filter(|cell| cell.attack == "spear").for_each(|cell| cell.result = Err("no luck".into()));
    assert_eq!(verdicts(&sweep, "5.2b")[0].0, Verdict::Inconclusive);
    let listed = lines(&table(&sweep, "not-run", &[]));
    assert!(listed.len() == 1 && listed[0].contains("spear") && listed[0].ends_with("no luck"), "{listed:?}");
}

#[test]
fn a_data_set_that_failed_keeps_a_claim_from_holding_and_one_that_is_not_fetched_does_not() {
    for (reason, verdict) in [("no luck".into(), Verdict::Inconclusive), (not_fetched("ogbn-arxiv"), Verdict::Holds)] {
        let mut sweep = table2("");
        let first = sweep.cells[0].clone();
        sweep.cells.push(StoredCell { point: 99, dataset: "ogbn-arxiv".into(), result: Err(reason), ..first });
        assert_eq!(verdicts(&sweep, "5.2b")[0].0, verdict);
    }
}

#[test]
fn verdicts_attach_only_to_the_papers_settings_and_data() {
    let is_judged = |overrides| table_ids(&table2(overrides)).contains(&"claims".into());
    assert!(is_judged("seeds = 2"));
    for overrides in ["victim = 'gat'", "victim.epochs = 5", "attack.rounds = 1", "normalize = 'l2'"] {
        assert!(!is_judged(overrides), "{overrides}");
    }
    let mut on_another_cora = table2("");
    on_another_cora.datasets[0].edges += 1;
    assert!(!table_ids(&on_another_cora).contains(&"claims".into()));
}
