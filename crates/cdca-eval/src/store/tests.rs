use super::*;

fn version_1() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/store-v1")
}

/// The fixture also has settings that no release knows, and lacks some that this one has.
#[test]
fn results_in_format_version_1_still_open() {
    let sweep = read(&[version_1()]).unwrap().remove(0);
    assert_eq!((sweep.name.as_str(), sweep.datasets[0].nodes, sweep.cells.len()), ("old", 1500, 3));
    let record = sweep.cells[0].result.as_ref().unwrap();
    let former_start = "generator.anchor_scale = 0.4, generator.chain = false, generator.edge_bias = 1";
    assert_eq!(record.config.attack.rules.budget, 7);
    let name = format!("cdca (budget = 7, {former_start}, negatives = predicted, rounds = 20)");
    assert_eq!(record.description.attack(), name);
    assert_eq!((record.metrics["asr"], record.metrics["edge_precision"]), (Some(96.0), None));
    assert_eq!(sweep.cells[0].axes["attack.budget"], 7);
    assert_eq!(sweep.cells[1].result, Err("not run yet".into()));
    assert_eq!(sweep.cells[2].result, Err("failed: no data".into()));
}

#[test]
fn a_later_format_and_a_folder_without_results_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = || read(&[folder.path().into()]).unwrap_err().to_string();
    assert!(refusal().contains("holds no results"));
    fs::create_dir(folder.path().join("sweeps")).unwrap();
    fs::write(folder.path().join("sweeps/new.json"), r#"{ "version": 3, "cells": [] }"#).unwrap();
    assert!(refusal().ends_with("new.json: has format version 3, and this cdca reads 1 to 2"));
}
