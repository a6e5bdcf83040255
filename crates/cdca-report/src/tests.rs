//! Reports of made-up records.

use std::collections::BTreeMap;
use std::fs;

use super::claims::{Claims, READINGS, Verdict};
use super::document::{Cell, Table};
use super::*;
use cdca_eval::store::StoredCell;
use cdca_eval::{Config, DataInfo, Excerpt, Neighbour, Neighbourhood, Record, Registry, Settings};

const HOSTILE: [&str; 3] = ["<script>", "=1+1", "a_b%|*\\\n"];

/// A sweep in which each point has three seeds. A metric is its given value plus ten times the seed.
fn sweep(name: &str, dataset: &str, points: &[(&str, &[(&str, f64)])]) -> StoredSweep {
    let data = DataInfo {
        name: dataset.into(),
        fingerprint: "".into(),
        synthetic: true,
        nodes: 9,
        edges: 8,
        features: 7,
        classes: 2,
    };
    let mut cells = Vec::new();
    for (point, (settings, metrics)) in points.iter().enumerate() {
        let config = Config::preview(&Registry::default(), &Settings::from_toml(settings).unwrap()).unwrap();
        for seed in 0..3 {
            let metrics = metrics.iter().map(|&(key, value)| (key.into(), Some(value + 10.0 * seed as f64))).collect();
            let node =
                Neighbour { name: dataset.into(), is_target: true, class: None, before: "a".into(), after: "b".into() };
            let excerpt = Excerpt { nodes: vec![Some(node), None], edges: vec![(0, 1)] };
            let neighbourhood = Some(Neighbourhood { target_class: "b".into(), excerpt });
            let (attack, defense) = (config.attack.name.clone(), config.defense.name.clone());
            let config = Config { seed, ..config.clone() };
            let result = Ok(Record {
                caveat: None,
                description: Default::default(),
                provenance: None,
                config,
                data: data.clone(),
                metrics,
                seconds: BTreeMap::new(),
                neighbourhood,
            }
            .completed());
            let (dataset, axes) = (dataset.into(), BTreeMap::new());
            cells.push(StoredCell { point, label: None, dataset, attack, defense, axes, seed, result });
        }
    }
    StoredSweep { name: name.into(), title: name.into(), quick: false, datasets: vec![data], cells }
}

fn table(sweep: &StoredSweep, id: &str) -> Table {
    Report::new(std::slice::from_ref(sweep)).unwrap().0.tables().find(|table| table.id == id).unwrap().clone()
}

fn lines(table: &Table) -> Vec<String> {
    let written = |cell: &Cell| cell.written(str::to_owned, |text| format!("*{text}*"));
    table.rows.iter().map(|row| Vec::from_iter(row.iter().map(written)).join(" | ")).collect()
}

fn table2(dataset: &str) -> StoredSweep {
    let baseline: &[_] = &[("asr", 70.0), ("asr_2", 30.0)];
    let mut points = vec![
        ("attack = 'cdca'", &[("asr", 69.0), ("asr_2", 29.0)][..]),
        ("attack = 'cdca-literal'", &[("asr", 60.0), ("asr_2", 5.0)]),
        ("attack = 'sba'", &[("asr", 1.0), ("asr_2", 1.0)]),
    ];
    points.extend(
        ["attack = 'gta'", "attack = 'ugba'", "attack = 'dpgba'", "attack = 'spear'"].map(|name| (name, baseline)),
    );
    sweep("table2", dataset, &points)
}

fn verdicts(sweep: &StoredSweep, id: &str) -> [(Verdict, String); 2] {
    let row = table(sweep, "claims").rows.into_iter().find(|row| row[0] == Cell::text(id)).unwrap();
    [2, 3].map(|at| match row[at].clone() {
        Cell::Verdict { verdict, evidence } => (verdict, evidence),
        other => panic!("{other:?} is no verdict"),
    })
}

#[test]
fn each_reading_gets_its_own_verdict_with_the_figure_that_decided_it() {
    let sweep = table2("toy");
    let [ours, literal] = verdicts(&sweep, "5.2d");
    assert_eq!((ours.0, literal.0), (Verdict::Holds, Verdict::DoesNotHold));
    assert_eq!(
        literal.1,
        "toy (synthetic), asr: cdca-literal − gta = -10.0 ± 0.0 (of 4 comparisons: 0 for, 4 against)"
    );
    assert_eq!(verdicts(&sweep, "5.2b").map(|(verdict, _)| verdict), [Verdict::Holds; 2]);
    for absent in ["5.2f", "5.3a"] {
        assert_eq!(verdicts(&sweep, absent).map(|(verdict, _)| verdict), [Verdict::NotRun; 2]);
    }
}

#[test]
fn a_failed_baseline_is_listed_and_keeps_a_claim_from_holding() {
    let mut sweep = table2("toy");
    sweep.cells.iter_mut().filter(|cell| cell.attack == "spear").for_each(|cell| cell.result = Err("no luck".into()));
    assert_eq!(verdicts(&sweep, "5.2b")[0].0, Verdict::Inconclusive);
    let listed = "table2 | toy | 3 | attacks: spear. Defenses: none. Seeds: 0; 1; 2 | no luck";
    assert_eq!(lines(&table(&sweep, "not-run")), [listed]);
}

#[test]
fn every_claim_compares_two_different_figures() {
    let sweep = table2("toy");
    let series = results::series_of(&sweep).unwrap();
    let (Claims { claim, finding }, results) = (Claims::built_in().unwrap(), results::Results(series.iter().collect()));
    for claim in claim.iter().chain(&finding) {
        let comparisons = claim.comparisons(READINGS[0], &results, &[]);
        assert!(!comparisons.is_empty(), "{}", claim.id);
        for name in comparisons.iter().map(|comparison| &comparison.name) {
            assert!(!name.contains(":  −") && !name.ends_with("− ") && !name.contains("CDCA"), "{}: {name}", claim.id);
        }
    }
}

#[test]
fn the_best_attacks_are_marked_and_the_control_is_not() {
    assert_eq!(
        lines(&table(&table2("toy"), "table2"))[1..5],
        [
            "toy (synthetic) | cdca-literal | 70.0 ± 24.8 | *15.0* ± 24.8 | 3",
            "toy (synthetic) | sba | 11.0 ± 24.8 | 11.0 ± 24.8 | 3",
            "toy (synthetic) | gta | *80.0* ± 24.8 | 40.0 ± 24.8 | 3",
            "toy (synthetic) | ugba | *80.0* ± 24.8 | 40.0 ± 24.8 | 3",
        ]
    );
}

#[test]
fn a_users_sweep_is_laid_out_by_what_varies_with_extensions_marked() {
    let settings = ["attack = 'cdca-plus'\nvictim.layers = 2", "attack = 'cdca-plus'\nvictim.layers = 3"];
    let table = table(&sweep("mine", "toy", &settings.map(|text| (text, &[("asr", 1.0)][..]))), "1-mine");
    assert_eq!(table.header, ["data set", "attack", "victim.layers", "asr", "seeds"]);
    assert_eq!(lines(&table)[1], "toy (synthetic) | cdca-plus (our extension) | 3 | 11.0 ± 24.8 | 3");
}

#[test]
fn a_papers_sweep_with_another_axis_is_not_judged() {
    let mut sweep = table2("toy");
    sweep.cells[0].axes.insert("victim".into(), "gat".into());
    let report = Report::new(&[sweep]).unwrap();
    assert!(
        report.0.tables().all(|table| table.id != "claims") && report.0.tables().any(|table| table.id == "1-table2")
    );
}

#[test]
fn a_users_text_stays_text_in_every_format() {
    let in_latex = [r"\textless{}script\textgreater{}", "=1+1", r"a\_b\%\textbar{}{*}\textbackslash{} "];
    let in_markdown = [r"| \<script\>", "| =1+1", r"| a_b%\|\*\\ "];
    let in_csv = ["<script>", "'=1+1", HOSTILE[2]];
    for (at, name) in HOSTILE.into_iter().enumerate() {
        let folder = tempfile::tempdir().unwrap();
        let own = sweep(name, name, &[("", &[("asr", -11.0)])]);
        let page = Report::new(&[table2(name), own]).unwrap().write(folder.path()).unwrap();
        let read = |path: &str| fs::read_to_string(folder.path().join(path)).unwrap();
        let figures = fs::read_dir(folder.path().join("figures")).unwrap().map(|entry| entry.unwrap().path());
        for markup in figures.chain([page]) {
            assert!(!fs::read_to_string(markup).unwrap().contains("<script"));
        }
        assert!(read("tables/table2.tex").contains(in_latex[at]));
        assert!(read("report.md").contains(in_markdown[at]));
        let text = read("tables/table2.csv");
        let first = ::csv::Reader::from_reader(text.as_bytes()).into_records().next().unwrap().unwrap();
        assert_eq!((&first[0], &first[2]), (&*format!("{} (synthetic)", in_csv[at]), "79"));
    }
}

#[test]
fn a_data_set_that_failed_keeps_a_claim_from_holding_and_one_that_is_not_fetched_does_not() {
    for (reason, verdict) in
        [("no luck".into(), Verdict::Inconclusive), (cdca_eval::store::not_fetched("big"), Verdict::Holds)]
    {
        let mut sweep = table2("toy");
        sweep.cells.push(StoredCell {
            point: 99,
            dataset: "big".into(),
            result: Err(reason),
            ..sweep.cells[0].clone()
        });
        assert_eq!(verdicts(&sweep, "5.2b")[0].0, verdict);
    }
}

#[test]
fn data_sets_of_one_name_keep_their_own_rows() {
    let [mut both, mut other] = [("a", 1.0), ("b", 2.0)]
        .map(|(folder, asr)| sweep("mine", "graph", &[(&format!("dataset = '{folder}/graph'"), &[("asr", asr)])]));
    other.datasets[0].fingerprint = "other".into();
    for cell in &mut other.cells {
        (cell.point, cell.result.as_mut().unwrap().data) = (1, other.datasets[0].clone());
    }
    both.datasets.extend(other.datasets);
    both.cells.extend(other.cells);
    let rows = lines(&table(&both, "1-mine"));
    assert_eq!(rows.len(), 2);
    assert!(rows[0].starts_with("a/graph (synthetic)") && rows[0].contains("11.0"), "{rows:?}");
    assert!(rows[1].starts_with("b/graph (synthetic)") && rows[1].contains("12.0"), "{rows:?}");
}

#[test]
fn no_config_hides_behind_another() {
    let points: [(_, &[_]); 3] = [
        ("attack.budget = 5", &[("asr", 1.0)]),
        ("attack.budget = 6", &[("asr", 2.0)]),
        ("attack.budget = 5", &[("asr", 3.0)]),
    ];
    let mut sweep = sweep("mine", "graph", &points);
    sweep.cells[6..].iter_mut().for_each(|cell| cell.result.as_mut().unwrap().config.seed += 3);
    let rows = lines(&table(&sweep, "1-mine"));
    assert_eq!(rows.len(), 2);
    assert!(rows[0].contains("| 5 | 12.0") && rows[0].ends_with("| 6"), "{rows:?}");
    assert!(rows[1].contains("| 6 | 12.0") && rows[1].ends_with("| 3"), "{rows:?}");
}

#[test]
fn defenses_are_ranked_by_the_targets_that_they_save() {
    let misleads: &[_] = &[("flip_rate", 0.0), ("target_accuracy", 3.0)];
    let saves: &[_] = &[("flip_rate", 5.0), ("target_accuracy", 70.0)];
    let sweep = sweep("defenses", "toy", &[("defense = 'losplit'", misleads), ("defense = 'prune'", saves)]);
    let ranked = &lines(&table(&sweep, "defenses-target_accuracy"))[0];
    assert!(ranked.contains("| 13.0") && ranked.contains("| *80.0"), "{ranked}");
    assert!(!lines(&table(&sweep, "defenses-flip_rate"))[0].contains('*'));
}
