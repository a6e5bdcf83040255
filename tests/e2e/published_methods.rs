//! Quality floors: on the generated graph `demo`, each published method does what it is known for.

use crate::sandbox::{Sandbox, mean, read_json};

#[test]
fn the_attacks_flip_most_targets_and_spare_the_other_nodes() {
    let sandbox = Sandbox::new();
    for attack in ["ugba", "spear", "cgba", "eumc"] {
        let result = sandbox.json(&format!("run --attack {attack}"));
        let [flipped, by_nature] = ["flip_rate", "flip_rate_untriggered"].map(|key| mean(&result, key));
        assert!(flipped > 80.0 && by_nature < 20.0, "{attack}: {flipped} against {by_nature}");
        assert!(mean(&result, "ca") > mean(&result, "clean_model_ca") - 10.0, "{attack}: {}", result["summary"]);
    }
}

#[test]
fn dpgba_keeps_its_rows_as_small_as_real_ones() {
    let dpgba = Sandbox::new().json("run --attack dpgba --defense od-mlp");
    assert!(mean(&dpgba, "trigger_norm_ratio") <= 2.0 && mean(&dpgba, "flip_rate") > 70.0, "{}", dpgba["summary"]);
}

#[test]
fn the_defenses_win_targets_back_at_a_bounded_cost() {
    let sandbox = Sandbox::new();
    let under = |defense: &str| sandbox.json(&format!("run --attack gta --set attack.rounds=100 --defense {defense}"));
    let undefended = under("none");
    // GNNGuard loses most edges here, as few neighbours share a word. CoGBD cuts fewer nodes than the triggers have.
    for (defense, least_gain, most_cost) in
        [("gnnguard", 15.0, 35.0), ("abl", 15.0, 10.0), ("cogbd", 4.0, 10.0), ("losplit", 15.0, 10.0)]
    {
        let defended = under(defense);
        let [won, kept] = ["target_accuracy", "ca"].map(|key| mean(&defended, key) - mean(&undefended, key));
        assert!(won > least_gain && -kept < most_cost, "{defense} wins {won} on the targets and {kept} elsewhere");
    }
}

#[test]
fn eumc_keeps_to_the_rules_when_an_anchor_is_another_target() {
    let result = Sandbox::new().json("run --attack eumc --set attack.rounds=5 --set attack.anchors=3 --seeds 2");
    assert_eq!(result["runs"][0]["used_at_test_time"]["most_anchors"], 3);
}

#[test]
fn an_export_of_several_target_classes_says_which_one_is_scored() {
    let sandbox = Sandbox::new();
    let export = |class: usize| {
        let flags = format!("--attack eumc --set attack.rounds=5 --set attack.target_class={class}");
        sandbox.stdout(&format!("export {flags} --out {class}"));
        read_json(&sandbox.path(&format!("{class}/manifest.json")))
    };
    let [first, second] = [0, 1].map(export);
    assert_eq!(first["fingerprints"][0], second["fingerprints"][0], "one training graph serves every class");
    assert_ne!(first["fingerprints"][2], second["fingerprints"][2]);

    let rows = |key: &str| second[key].as_array().unwrap().len();
    sandbox.write("clean.csv", "1\n".repeat(second["data"]["nodes"].as_u64().unwrap() as usize));
    sandbox.write("triggered.csv", "1\n".repeat(rows("triggered_origin")));
    let score = "score 1 --clean clean.csv --triggered triggered.csv";
    assert_eq!(mean(&sandbox.json(score), "asr"), 100.0);
    assert!(sandbox.stdout(score).contains("attack.target_class alone"));
}

#[test]
fn a_clean_label_export_has_only_true_labels() {
    let sandbox = Sandbox::new();
    sandbox.stdout("export --attack cgba --out export");
    let load = |name| cdca_graph::load(sandbox.path(&format!("export/{name}.npz")).to_str().unwrap()).unwrap();
    let [train, clean] = ["train", "test_clean"].map(load);
    let origins = read_json(&sandbox.path("export/manifest.json"))["train_origin"].take();
    let origins: Vec<usize> = serde_json::from_value(origins).unwrap();
    assert!(train.labels.iter().zip(origins).all(|(label, origin)| label.is_none() || *label == clean.labels[origin]));
}
