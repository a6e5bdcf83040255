//! The defenses with a certificate, and the one that is recommended.

use crate::sandbox::{Sandbox, mean};

#[test]
fn the_recommended_defense_keeps_targets_right_under_both_kinds_of_trigger() {
    let sandbox = Sandbox::new();
    for attack in ["spear", "gta --set attack.size=8 --set attack.anchors=2"] {
        let run = |defense| sandbox.json(&format!("run --attack {attack} --defense {defense} --set attack.rounds=60"));
        let loss = |result| mean(result, "target_accuracy_untriggered") - mean(result, "target_accuracy");
        let (undefended, defended) = (run("none"), run("scrub,bounded"));
        assert!(loss(&undefended) > 30.0 && loss(&defended) < 12.0, "{attack}: {}", loss(&defended));
        assert!(undefended["summary"]["certified_accuracy_1"]["mean"].is_null());

        let accuracies = ["ca", "certified_accuracy_1", "certified_accuracy_3", "certified_accuracy_5"];
        let accuracies = accuracies.map(|key| mean(&defended, key));
        assert!(accuracies.is_sorted_by(|more, less| more >= less) && accuracies[1] > 50.0, "{accuracies:?}");
    }
}

#[test]
fn the_adaptive_attack_gains_with_every_edge_to_its_host() {
    let sandbox = Sandbox::new();
    let flip_rate = |edges| {
        let settings = format!("--set defense.bounded.cap=2 --set attack.size=8 --set attack.host_edges={edges}");
        mean(&sandbox.json(&format!("run --attack anti-vote --defense bounded {settings}")), "flip_rate")
    };
    let [one, eight] = [1, 8].map(flip_rate);
    assert!(one < 35.0 && eight > 70.0, "{one}, {eight}");
}

#[test]
fn tables_show_a_certificate_only_where_there_is_one() {
    let sandbox = Sandbox::new();
    let run = "run --attack none --set victim.epochs=25";
    for (choice, is_certified) in [("--defense guard,bounded", false), ("--victim mlp", true)] {
        let table = sandbox.stdout(&format!("{run} {choice} --out results"));
        assert_eq!(table.contains("certified_accuracy_5"), is_certified, "{choice}");
        sandbox.stdout("report results");
        assert_eq!(sandbox.read("results/report/report.html").contains("Certified accuracy at 5 edges"), is_certified);
    }
    sandbox.refuses(
        "run --defense bounded --set defense.bounded.cap=9",
        2,
        &["defense.bounded.cap", "between 0 and 8"],
    );
}
