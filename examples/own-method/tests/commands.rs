//! The methods of this crate, through the commands that it gets from cdca.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// The output of a command that runs in `folder`, or its error.
fn own_method(folder: &Path, arguments: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_own-method"));
    let output = command.current_dir(folder).args(arguments.split_whitespace()).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn mean(flags: &str, metric: &str) -> f64 {
    let printed = own_method(Path::new("."), &format!("run --json {flags}")).unwrap();
    serde_json::from_str::<Value>(&printed).unwrap()["summary"][metric]["mean"].as_f64().unwrap()
}

#[test]
fn the_attack_works_until_it_is_turned_down_or_the_defense_is_on() {
    let flip_rate = |flags: &str| mean(&format!("--attack loud-leaf --victim residual {flags}"), "flip_rate");
    assert!(flip_rate("") > 80.0);
    assert!(flip_rate("--set attack.loudness=0.01") < 40.0);
    assert!(flip_rate("--defense mute-leaves") < 30.0);
    assert!(flip_rate("--defense mute-leaves --set defense.mute-leaves.degree=0") > 80.0);
}

#[test]
fn the_victim_without_its_second_path_learns_another_model() {
    let accuracy = |skip: f64| mean(&format!("--attack none --victim residual --set victim.skip={skip}"), "pac_3");
    assert!(accuracy(0.0) > 80.0 && accuracy(1.0) > 70.0 && accuracy(0.0) != accuracy(1.0));
}

#[test]
fn the_added_term_shrinks_the_triggers_and_at_weight_0_leaves_cdca() {
    let size =
        |flags: &str| mean(&format!("--set attack.rounds=100 --set victim.epochs=5 {flags}"), "trigger_norm_ratio");
    let of_cdca = size("--attack cdca");
    assert!(size("--attack cdca-quiet") < 0.7 * of_cdca);
    assert_eq!(size("--attack cdca-quiet --set attack.quiet=0"), of_cdca);
}

#[test]
fn sweep_report_and_export_name_the_methods_with_their_settings() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &str| own_method(folder.path(), arguments);
    std::fs::write(folder.path().join("sweep.toml"), include_str!("../sweep.toml")).unwrap();
    run("sweep sweep.toml --set attack.rounds=10 --set victim.epochs=10 --set defense.mute-leaves.degree=2").unwrap();
    run("report results").unwrap();
    let report = std::fs::read_to_string(folder.path().join("results/report/report.md")).unwrap();
    for words in ["cdca-quiet", "loudness = 25", "skip = 0.5", "degree = 2"] {
        assert!(report.contains(words), "{words}: {report}");
    }
    let exported = run("export --attack loud-leaf --set attack.loudness=5 --out poisoned").unwrap();
    assert!(exported.contains("loud-leaf (loudness = 5)") && folder.path().join("poisoned/train.npz").exists());
    assert!(run("run --set attack.loudness=5").unwrap_err().contains("the attack loud-leaf"));
    assert!(run("run --attack loud-leaf --set attack.loudness=0").unwrap_err().contains("attack.loudness must be"));
}
