//! What format version 1 stored still opens whole. `fixtures/v1/make` says how those files were made.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::sandbox::{BRIEF, Sandbox, metrics, read_json};

const MODELS: &str = "results/models";
const SCORE: &str = "score export --clean export/clean.csv --triggered export/triggered.csv --name oracle";

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            // Written anew, as a copy may keep the time at which git happened to write the file.
            false => fs::write(to.join(entry.file_name()), fs::read(entry.path()).unwrap()).unwrap(),
        }
    }
}

fn with_fixtures() -> Sandbox {
    let sandbox = Sandbox::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/v1"), &sandbox.path(""));
    sandbox
}

#[track_caller]
fn assert_prints_the_same(sandbox: &Sandbox, arguments: &str, printed: &str) {
    let now = metrics(&sandbox.json(arguments)).remove(0);
    let Value::Object(then) = read_json(&sandbox.path(&format!("printed/{printed}.json"))) else { panic!("no object") };
    for (key, then) in then {
        match then.as_f64().zip(now[&key].as_f64()) {
            Some((then, now)) => assert!((then - now).abs() < 1e-4, "{key} was {then}, and is {now}"),
            None => assert_eq!(then, now[&key], "{key}"),
        }
    }
}

#[test]
fn every_stored_cell_is_reported_with_what_it_lacks() {
    let sandbox = with_fixtures();
    sandbox.stdout("report results");
    assert_eq!(sandbox.table("results/report/runs.csv").len(), sandbox.files("results/cells").len());

    // Its manifest was overwritten by the next call.
    let unlisted = sandbox.table("results/report/tables/unlisted.csv");
    assert!(unlisted.len() == 1 && unlisted[0]["attack"].contains("budget = 4"), "{unlisted:?}");

    let runs = sandbox.table("results/report/tables/runs.csv");
    let run = runs.iter().find(|row| row["victim"].starts_with("gcn")).unwrap();
    assert_eq!(run["asr"].parse().ok(), read_json(&sandbox.path("printed/run.json"))["asr"].as_f64());
    assert_eq!(run["target_accuracy"], "not measured");
    assert!(runs.iter().any(|row| row["victim"] == "oracle"), "{runs:?}");
    assert!(sandbox.table("results/report/tables/grid.csv").iter().all(|row| row["host_recall"] == "not measured"));
}

#[test]
fn a_run_of_the_released_configs_keeps_its_section_and_verdicts() {
    let sandbox = with_fixtures();
    sandbox.stdout("report results");
    let text = sandbox.read("results/report/report.md");
    assert!(text.contains("## Which claims hold") && text.contains("## Table 2") && text.contains("Quick runs"));
    let attacks = sandbox.table("results/report/tables/table2.csv").into_iter().map(|row| row["attack"].clone());
    let departing = Vec::from_iter(attacks.filter(|name| name.contains(" = ")));
    let start = "generator.anchor_scale = 0.4, generator.chain = false, generator.edge_bias = 1";
    let expected = [
        format!("gta ({start})"),
        format!("ugba ({start})"),
        format!("dpgba (detector.weight = 0.1, enhancement = 1, {start}, generator.norm_quantile = 0)"),
        format!("cdca ({start})"),
        format!("cdca, valid features (features = valid, {start})"),
        format!("cdca, β = γ = 0 (beta = 0, gamma = 0, {start})"),
        format!("cdca-literal ({start})"),
    ];
    assert_eq!(departing, expected);
}

#[test]
fn new_results_join_the_old_ones_and_change_none() {
    let sandbox = with_fixtures();
    let before = sandbox.stored_metrics("results");
    assert!(sandbox.stdout("sweep grid.toml --out results").contains("Not counted: 2 stored runs"));
    sandbox.stdout("run run.toml --out results");
    let after = sandbox.stored_metrics("results");
    assert!(before.iter().all(|(key, metrics)| after[key] == *metrics));

    sandbox.stdout("report results");
    assert_eq!(sandbox.table("results/report/runs.csv").len(), before.len() + 3);
    // The old results keep rows of their own, which show the default that has changed since.
    let is_old = |row: &BTreeMap<String, String>| row["data set"].contains("balance = off");
    let grid = sandbox.table("results/report/tables/grid.csv");
    assert_eq!(Vec::from_iter(grid.iter().map(is_old)), [false, false, true, true]);
}

#[test]
fn its_file_of_all_settings_still_runs_and_shows_a_default_that_has_changed() {
    let sandbox = with_fixtures();
    let run = |flags: &str| sandbox.json(&format!("run settings.toml {BRIEF} {flags}"));
    assert!(run("")["title"].as_str().unwrap().contains("defense none"));
    assert_eq!(run("--defense guard")["description"]["departures"]["defense.guard.k"], 5);
    run("--attack spear --victim sage");
}

#[test]
fn an_export_scores_as_it_did() {
    let sandbox = with_fixtures();
    assert_prints_the_same(&sandbox, &format!("{SCORE} --out scored"), "score");
    sandbox.stdout("report scored");
    let row = sandbox.table("scored/report/tables/runs.csv").remove(0);
    assert!(row["attack"].starts_with("cdca (") && row["attack"].contains("budget = 16"), "{row:?}");

    // The predictions put every other target in class 0, and a node's class is its number modulo 3.
    let manifest = read_json(&sandbox.path("export/manifest.json"));
    let targets = manifest["targets"].as_array().unwrap();
    let wrong = targets.iter().step_by(2).filter(|node| node.as_u64().unwrap() % 3 != 0).count();
    let expected = 100.0 * (targets.len() - wrong) as f64 / targets.len() as f64;
    assert!((row["target_accuracy"].parse::<f64>().unwrap() - expected).abs() < 1e-9);
}

#[test]
fn saved_models_give_the_metrics_that_they_gave() {
    let sandbox = with_fixtures();
    let folder = sandbox.files(MODELS).remove(0).join("seed-0");
    let [generator, victim] = ["generator", "victim"].map(|name| {
        fs::copy(folder.join(format!("{name}.safetensors")), sandbox.path(name)).unwrap();
        format!("--load-{name} {name}")
    });
    assert_prints_the_same(&sandbox, &format!("run run.toml {generator} {victim}"), "load-both");
    assert_prints_the_same(&sandbox, &format!("run run.toml {generator} --victim sage"), "load-generator");
}

#[test]
fn its_outputs_count_as_cdcas_unless_they_were_changed() {
    let sandbox = with_fixtures();
    let stale = sandbox.files("report/tables").remove(0);
    sandbox.stdout("report results --out report");
    assert!(!stale.exists());
    sandbox.stdout("export run.toml --seed 1 --out export");
    sandbox.stdout("audit graph --out audit");

    let sandbox = with_fixtures();
    sandbox.write("report/tables/table1.tex", sandbox.read("report/tables/table1.tex") + "% mine\n");
    sandbox.refuses("report results --out report", 2, &["table1.tex"]);
    fs::copy(sandbox.path("export/test_clean.npz"), sandbox.path("export/train.npz")).unwrap();
    sandbox.refuses("export run.toml --out export", 2, &["train.npz"]);
}
