//! A result says what it is, and a setting either has an effect or is refused.

use crate::sandbox::{BRIEF, Sandbox, assert_fails, mean, metrics};

const SHORT: &str = "--set attack.rounds=15 --set victim.epochs=25";

#[test]
fn the_listed_settings_leave_another_attack_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox.write("all.toml", sandbox.stdout("list --settings"));
    let from_file = sandbox.json(&format!("run all.toml --attack gta {SHORT}"));
    assert_eq!(metrics(&from_file), metrics(&sandbox.json(&format!("run --attack gta {SHORT}"))));
}

#[test]
fn a_method_is_never_named_without_its_departures() {
    let sandbox = Sandbox::new();
    let flags = format!("--attack gta --set attack.beta=2 {SHORT}");
    for printed in [sandbox.stdout(&format!("run {flags}")), sandbox.stdout(&format!("export {flags} --out export"))] {
        assert!(printed.starts_with("Attack gta (beta = 2, rounds = 15) on demo (synthetic)"), "{printed}");
    }
    assert_eq!(sandbox.json(&format!("run {flags}"))["description"]["departures"]["attack.beta"], 2.0);
}

#[test]
fn a_setting_that_nothing_reads_is_refused_with_its_owner() {
    let sandbox = Sandbox::new();
    sandbox.refuses(
        "run --defense isolate --set defense.prune.share=0.3",
        2,
        &["defense.prune.share", "defense prune"],
    );
    sandbox.refuses("run --attack spear --set attack.size=20", 2, &["attack.size", "attacks that add nodes"]);
    sandbox.write("grid.toml", "grid.victim = ['gcn', 'sage']");
    sandbox.refuses("sweep grid.toml --set victim.heads=4", 2, &["victim.heads", "victim gat"]);
    assert!(!sandbox.path("results").exists());
}

#[test]
fn a_graph_gets_the_same_defaults_by_any_path() {
    let sandbox = Sandbox::new();
    cdca_graph::write_npz(&cdca_graph::load("demo").unwrap(), sandbox.path("Other.npz")).unwrap();
    let [named, by_path] = ["demo", "Other.npz"].map(|name| sandbox.json(&format!("run --dataset {name} {BRIEF}")));
    assert_eq!(by_path["config"]["attack"], named["config"]["attack"]);
    assert_eq!(metrics(&by_path), metrics(&named));
}

#[test]
fn a_run_gives_its_split_its_counts_its_scaling_and_its_hashes() {
    let sandbox = Sandbox::new();
    let result = sandbox.json(&format!("run --seeds 2 {BRIEF}"));
    let [first, second] = [0, 1].map(|seed| &result["runs"][seed]);
    let sizes = ["labelled", "validation", "pool", "targets", "clean_test"].map(|part| &first["split"][part]);
    assert_eq!(sizes, [300, 150, 900, 75, 75]);
    assert_ne!(first["split"]["hash"], second["split"]["hash"]);
    assert_eq!([&first["counts"]["asr"], &first["used_in_training"]["hosts"]], [75, 30]);
    assert_eq!(first["counts"]["pac_2"].as_f64(), first["metrics"]["ring_2_size"].as_f64());
    assert_eq!(first["scaling"], "l1");
    assert_eq!(result["data"]["fingerprint"], cdca_graph::load("demo").unwrap().fingerprint());
    assert_eq!(result["build"].as_str().unwrap().len(), 32);

    let table = sandbox.stdout(&format!("run {BRIEF}"));
    let hash = &first["split"]["hash"].as_str().unwrap()[..8];
    assert!([hash, "300 labelled", "scaling: l1"].iter().all(|words| table.contains(words)), "{table}");
}

#[test]
fn without_an_attack_or_a_defense_the_victim_is_the_control() {
    let result = Sandbox::new().json("run --attack none --seeds 2 --set victim.epochs=40");
    assert_eq!(mean(&result, "ca"), mean(&result, "clean_model_ca"));
    assert_eq!(mean(&result, "target_accuracy"), mean(&result, "target_accuracy_untriggered"));
}

#[test]
fn a_method_that_cannot_fit_is_refused_and_its_sweep_goes_on() {
    let sandbox = Sandbox::new();
    sandbox.refuses("run --defense od --set defense.od.hidden=65536", 1, &["needs about"]);
    sandbox.write("grid.toml", "attack = 'none'\nvictim.epochs = 5\ndefense.od = { hidden = 8000, epochs = 1 }\ngrid.'defense.name' = ['od', 'prune']");
    assert_fails(&sandbox.cdca("sweep grid.toml --memory 1000").output().unwrap(), 1, &["needs about"]);
    assert_eq!(sandbox.stored_metrics("results").len(), 1);
}
