//! No command replaces a file of the user's, and none hides a stored result.

use std::fs;

use crate::sandbox::{BRIEF, Sandbox};

/// A run with this would not end, so a refusal shows that it came before the work.
const ENDLESS: &str = "--set attack.rounds=1000000";
const QUICK_RUN: &str = "--attack sba --set victim.epochs=5";

#[test]
fn a_users_file_is_refused_before_the_work() {
    let sandbox = Sandbox::new();
    sandbox.stdout(&format!("run {QUICK_RUN} --out results"));
    for (command, file) in [
        (&*format!("export {ENDLESS} --out a"), "a/train.npz"),
        (&format!("export {ENDLESS} --out b"), "b/manifest.json"),
        ("report results --out c", "c/tables/table1.tex"),
        ("report results --out d", "d/report.html"),
        ("report results --markdown e/mine.npz", "e/mine.npz"),
        ("report results --markdown f/new.md", "f/figures/runs-1-1.svg"),
        ("audit demo --out g", "g/audit.json"),
        ("audit demo --out h", "h/audit.html"),
    ] {
        sandbox.write(file, "mine");
        sandbox.refuses(command, 2, &[&file[2..], "did not write"]);
        assert_eq!((sandbox.read(file).as_str(), sandbox.files(&file[..1]).len()), ("mine", 1));
    }
}

#[test]
fn a_command_replaces_its_own_files_until_the_user_changes_them() {
    let sandbox = Sandbox::new();
    let run = format!("run {QUICK_RUN} --out results");
    sandbox.stdout(&run);
    let victim = sandbox.files("results/models").remove(0).join("seed-0/victim.safetensors");
    for (command, again, file) in [
        (&*format!("export {QUICK_RUN} --out e"), "--seed 1", sandbox.path("e/test_clean.npz")),
        ("report results --out r", "--title Other", sandbox.path("r/tables/runs.tex")),
        ("report results --markdown m.md", "--title Other", sandbox.path("m.md")),
        (&run, "", victim),
    ] {
        sandbox.stdout(command);
        sandbox.stdout(&format!("{command} {again}"));
        fs::write(&file, "edited").unwrap();
        sandbox.refuses(command, 2, &["was changed after"]);
        assert_eq!(fs::read(&file).unwrap(), b"edited");
    }
}

#[test]
fn a_second_report_leaves_no_stale_file_and_every_file_of_the_users() {
    let sandbox = Sandbox::new();
    sandbox.write("first.toml", "attack = 'sba'\nvictim.epochs = 5\ngrid.attack.budget = [5, 10]");
    sandbox.stdout("sweep first.toml --out first");
    sandbox.stdout(&format!("run {QUICK_RUN} --out second"));
    sandbox.stdout("report first --out report");
    sandbox.write("report/tables/first.tex", "edited");
    sandbox.write("report/tables/mine.tex", "mine");
    sandbox.stdout("report second --out report");
    sandbox.stdout("report second --out fresh");

    let names =
        |folder: &str| Vec::from_iter(sandbox.files(folder).iter().map(|path| path.file_name().unwrap().to_owned()));
    let mut added = names("report/tables");
    added.retain(|name| !names("fresh/tables").contains(name));
    assert_eq!(added, ["first.tex", "mine.tex"]);
    assert_eq!(names("report/figures"), names("fresh/figures"));
}

#[test]
fn sweeps_of_one_name_are_all_reported_and_a_users_json_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("results/sweeps/grid.json", "{ \"mine\": true }");
    sandbox.write("grid.toml", "attack = 'sba'\nvictim.epochs = 5");
    sandbox.write("other/grid.toml", "attack = 'none'\nvictim.epochs = 5");
    for arguments in ["grid.toml", "grid.toml --set attack.budget=7", "other/grid.toml", "grid.toml"] {
        sandbox.stdout(&format!("sweep {arguments}"));
    }
    sandbox.stdout("report results");
    let attack = |id: &str| sandbox.table(&format!("results/report/tables/{id}.csv"))[0]["attack"].clone();
    assert_eq!(["grid", "grid_earlier_1", "grid_earlier_2"].map(attack), ["sba", "none", "sba (budget = 7)"]);
    assert_eq!(sandbox.read("results/sweeps/grid.json"), "{ \"mine\": true }");
}

#[test]
fn a_second_score_of_one_name_keeps_the_first() {
    let sandbox = Sandbox::new();
    sandbox.stdout(&format!("export {BRIEF} --out e"));
    let nodes =
        crate::sandbox::read_json(&sandbox.path("e/manifest.json"))["triggered_origin"].as_array().unwrap().len();
    sandbox.write("clean.csv", "1\n".repeat(1500));
    for class in ["0\n", "1\n"] {
        sandbox.write("triggered.csv", class.repeat(nodes));
        sandbox.stdout("score e --clean clean.csv --triggered triggered.csv --out results");
    }
    sandbox.stdout("report results");
    let asr = |id: &str| sandbox.table(&format!("results/report/tables/{id}.csv"))[0]["asr"].clone();
    assert_eq!(["runs", "runs-superseded"].map(asr), ["0", "100"]);
}

#[cfg(target_os = "linux")]
mod builds {
    use super::*;
    use crate::sandbox::{binary, stdout};

    /// Runs a copy of the binary that has other bytes.
    fn other_build(sandbox: &Sandbox, arguments: &str) -> String {
        // Copied by a shell: a file that this process had open for writing may refuse to run.
        let script = format!("cp \"$0\" other && echo >> other && ./other {arguments}");
        stdout(sandbox.program("sh").args(["-c", &script]).arg(binary()))
    }

    fn seeds(sandbox: &Sandbox, id: &str) -> Vec<String> {
        sandbox.table(&format!("results/report/tables/{id}.csv")).iter().map(|row| row["seeds"].clone()).collect()
    }

    #[test]
    fn the_seeds_of_two_builds_share_no_mean() {
        let sandbox = Sandbox::new();
        sandbox.stdout(&format!("run {QUICK_RUN} --seeds 3 --out results"));
        other_build(&sandbox, &format!("run {QUICK_RUN} --seeds 2 --out results"));
        sandbox.stdout("report results");
        assert!(sandbox.read("results/report/report.md").contains("come from 2 builds"));
        assert_eq!([seeds(&sandbox, "runs"), seeds(&sandbox, "runs-superseded")], [["2"], ["3"]]);

        sandbox.stdout(&format!("run {QUICK_RUN} --seeds 3 --out results"));
        sandbox.stdout("report results");
        assert_eq!(seeds(&sandbox, "runs"), ["3"]);
    }

    #[test]
    fn shards_of_two_builds_are_both_shown_and_pooled_only_on_request() {
        let sandbox = Sandbox::new();
        sandbox.write("grid.toml", "attack = 'sba'\nvictim.epochs = 5\nseeds = 8");
        sandbox.stdout("sweep grid.toml --shard 1/2");
        let first = sandbox.files("results/cells").len();
        let table = other_build(&sandbox, "sweep grid.toml --shard 2/2");
        assert!(table.contains(&format!("{} of 8", 8 - first)), "{table}");
        assert!(table.contains(&format!("Not counted: {first} stored runs")), "{table}");

        sandbox.stdout("report results");
        assert_eq!(
            [seeds(&sandbox, "grid"), seeds(&sandbox, "grid-superseded")],
            [8 - first, first].map(|n| [n.to_string()])
        );
        sandbox.stdout("report results --pool-builds");
        assert_eq!(seeds(&sandbox, "grid"), ["8"]);
        assert!(sandbox.read("results/report/tables/grid.tex").contains("come from 2 builds"));
    }
}
