//! Each mistake ends in one clear message, and never in a panic or a number.

use crate::sandbox::{BRIEF, Sandbox};

#[test]
fn files_that_are_missing_truncated_or_wrong() {
    let sandbox = Sandbox::new();
    cdca_graph::write_npz(&cdca_graph::load("demo").unwrap(), sandbox.path("whole.npz")).unwrap();
    let whole = std::fs::read(sandbox.path("whole.npz")).unwrap();
    sandbox.write("cut.npz", &whole[..whole.len() / 2]);
    sandbox.write("wrong.npz", "id,label\n");
    sandbox.write("broken.toml", "seeds = 2\n[attack\n");
    for file in ["absent.npz", "cut.npz", "wrong.npz"] {
        for command in ["run --dataset", "inspect", "export --out out --dataset"] {
            sandbox.refuses(&format!("{command} {file}"), 2, &[file]);
        }
    }
    for command in ["run", "sweep"] {
        sandbox.refuses(&format!("{command} absent.toml"), 2, &["absent.toml"]);
        sandbox.refuses(&format!("{command} broken.toml"), 2, &["broken.toml", "line 2"]);
        sandbox.refuses(&format!("{command} whole.npz"), 2, &["whole.npz"]);
    }
    sandbox.refuses("run --load-victim wrong.npz", 2, &["wrong.npz"]);
}

#[test]
fn settings_that_are_unknown_or_impossible() {
    let sandbox = Sandbox::new();
    for (flags, words) in [
        ("--set attack.betta=1", ["attack.betta", "attack.beta`"]),
        ("--attack cdac", ["cdac", "`cdca`"]),
        ("--defense prune,isolat", ["isolat", "`isolate`"]),
        ("--dataset coro", ["coro", "cora"]),
        ("--set attack.beta=much", ["attack.beta", "much"]),
        ("--set attack.beta=nan", ["attack.beta", "NaN"]),
        ("--seeds 0", ["seeds", "0"]),
        ("--set attack.budget=5000", ["5000", "pool"]),
        ("--set attack.target_class=9", ["target_class", "no node"]),
    ] {
        sandbox.refuses(&format!("run {BRIEF} {flags}"), 2, &words);
    }
    sandbox.refuses("export --seeds 2 --out out", 2, &["seeds must be 1"]);
}

#[test]
fn a_target_class_without_nodes() {
    let (sandbox, mut dataset) = (Sandbox::new(), cdca_graph::load("demo").unwrap());
    dataset.labels.iter_mut().for_each(|label| _ = label.take_if(|class| *class == 0));
    cdca_graph::write_npz(&dataset, sandbox.path("graph.npz")).unwrap();
    let run = format!("run --dataset graph.npz {BRIEF}");
    sandbox.refuses(&format!("{run} --set attack.target_class=0"), 2, &["no node is in that class", "1, 2, 3, 4"]);
    assert_eq!(sandbox.json(&run)["config"]["attack"]["target_class"], 1);
}

#[test]
fn a_loss_that_turns_nan() {
    for key in ["victim.learning_rate", "attack.generator.learning_rate"] {
        Sandbox::new().refuses(&format!("run {BRIEF} --set {key}=1e30"), 1, &["NaN"]);
    }
}

#[test]
fn a_backend_runs_or_says_how_to_get_it() {
    let sandbox = Sandbox::new();
    let run = "run --backend ndarray --attack sba --set victim.epochs=2";
    if sandbox.stdout("list").contains("--features ndarray") {
        sandbox.refuses(run, 2, &["--features ndarray"]);
    } else {
        assert_eq!(sandbox.json(run)["config"]["backend"], "ndarray");
    }
}

#[test]
fn a_download_that_fails_names_the_folder_to_fill() {
    Sandbox::new().refuses("fetch cora", 1, &["cannot download", "$CDCA_DATA_DIR/cora"]);
}

#[test]
fn a_sweep_is_checked_before_any_work() {
    let sandbox = Sandbox::new();
    for (text, words) in [
        ("[grid]\n\"attack.betta\" = [1, 2]", ["attack.betta", "attack.beta`"]),
        ("[grid]\nattack = [\"cdca\", \"ugab\"]", ["ugab", "`ugba`"]),
        ("[grid]\nattack = \"cdca\"", ["grid.toml", "list"]),
        ("# nothing", ["grid.toml", "no settings"]),
        ("[grid]\nattack = []", ["grid.toml", "list"]),
        ("name = \"../up\"", ["grid.toml", "../up"]),
        ("[variant]\nseed = 1", ["grid.toml", "[[variant]]"]),
        ("dataset = \"absent.npz\"", ["absent.npz", "no such file"]),
    ] {
        sandbox.write("grid.toml", text);
        sandbox.refuses("sweep grid.toml", 2, &words);
    }
    sandbox.refuses("sweep grid.toml --shard 3/2", 2, &["I/N"]);
    sandbox.refuses("sweep grid.toml grid.toml", 2, &["two sweeps"]);
    assert!(!sandbox.path("results").exists());
}
