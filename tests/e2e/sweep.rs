use std::fs;

use crate::sandbox::{BRIEF, Sandbox, assert_fails, metrics, read_json};

pub const CELLS: usize = 12;

/// A sandbox with `grid.toml`, and the arguments that run it.
pub fn with_grid() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.write("grid.toml", "seeds = 3\n[grid]\nattack = [\"cdca\", \"gta\"]\ndefense = [\"none\", \"prune\"]");
    (sandbox, format!("sweep grid.toml {BRIEF}"))
}

/// Finishes the sweep in `results`, and asserts that it equals one that was left alone.
pub fn assert_resumes(sandbox: &Sandbox, sweep: &str) {
    sandbox.stdout(sweep);
    sandbox.stdout(&format!("{sweep} --out alone --jobs 1"));
    assert_eq!(sandbox.stored_metrics("results").len(), CELLS);
    assert_eq!(sandbox.stored_metrics("results"), sandbox.stored_metrics("alone"));
}

fn cells_to_run(sandbox: &Sandbox, sweep: &str) -> usize {
    sandbox.stdout(&format!("{sweep} --dry-run")).lines().count() - 1
}

#[test]
fn shared_training_gives_the_metrics_of_single_runs() {
    let (sandbox, sweep) = with_grid();
    assert_eq!(sandbox.stdout(&sweep).matches("3 of 3").count(), 4);
    let stored = sandbox.stored_metrics("results");
    // GTA trains no benign model.
    let gta = BRIEF.replace("--set attack.benign_epochs=60", "--attack gta --defense prune");
    for flags in [&gta, BRIEF] {
        for run in metrics(&sandbox.json(&format!("run --seeds 3 {flags}"))) {
            assert!(stored.values().any(|cell| *cell == run), "{flags}");
        }
    }
}

#[test]
fn a_result_is_reused_only_for_the_same_settings_data_and_build() {
    let ((sandbox, sweep), mut dataset) = (with_grid(), cdca_graph::load("demo").unwrap());
    let sweep = format!("{sweep} --seeds 1 --set dataset=graph.npz");
    cdca_graph::write_npz(&dataset, sandbox.path("graph.npz")).unwrap();
    assert_eq!(cells_to_run(&sandbox, &sweep), 4);
    assert!(!sandbox.path("results").exists());
    sandbox.stdout(&sweep);
    assert_eq!(cells_to_run(&sandbox, &sweep), 0);
    assert_eq!(cells_to_run(&sandbox, &format!("{sweep} --set victim.hidden=16")), 4);
    assert_eq!(cells_to_run(&sandbox, &format!("{sweep} --set seeds=2")), 4);

    #[cfg(target_os = "linux")]
    {
        // Copied by a shell: a file that this process had open for writing may refuse to run.
        let script = format!("cp \"$0\" other && echo >> other && ./other {sweep} --dry-run");
        let listed = crate::sandbox::stdout(sandbox.program("sh").args(["-c", &script]).arg(crate::sandbox::binary()));
        assert!(listed.contains("4 cells to run"), "{listed}");
    }

    dataset.labels[0] = None;
    cdca_graph::write_npz(&dataset, sandbox.path("graph.npz")).unwrap();
    assert_eq!(cells_to_run(&sandbox, &sweep), 4);
}

#[test]
fn damaged_cells_are_run_again() {
    let (sandbox, sweep) = with_grid();
    sandbox.stdout(&sweep);
    let (before, cells) = (sandbox.stored_metrics("results"), sandbox.files("results/cells"));
    fs::write(&cells[0], &fs::read(&cells[0]).unwrap()[..100]).unwrap();
    fs::copy(&cells[2], &cells[1]).unwrap();
    assert_eq!(cells_to_run(&sandbox, &sweep), 2);
    sandbox.stdout(&sweep);
    assert!(cells[..2].iter().all(|cell| cell.with_extension("json.kept-1").exists()));
    assert_eq!(sandbox.stored_metrics("results"), before);
}

#[test]
fn shards_divide_the_cells_and_a_report_joins_them() {
    let (sandbox, sweep) = with_grid();
    let [mut first, second] = ["1", "2"].map(|shard| {
        sandbox.stdout(&format!("{sweep} --shard {shard}/2 --out part{shard}"));
        sandbox.stored_metrics(&format!("part{shard}"))
    });
    assert_eq!((first.len(), second.len()), (4, 8));
    first.extend(second);
    sandbox.stdout(&sweep);
    assert_eq!(first, sandbox.stored_metrics("results"));

    sandbox.stdout("report part1 part2 --out joined");
    sandbox.stdout("report results --out whole");
    assert_eq!(sandbox.read("joined/report.md"), sandbox.read("whole/report.md"));
}

#[test]
fn a_failed_cell_is_reported_and_stops_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("grid.toml", "[grid]\ndataset = [\"absent.npz\", \"demo\"]\nattack.budget = [5000, 10]");
    let output = sandbox.cdca(&format!("sweep grid.toml {BRIEF}")).output().unwrap();
    assert_fails(&output, 1, &["1 of 2 cells failed", "pool", "absent.npz"]);
    assert_eq!(sandbox.stored_metrics("results").len(), 1);
}

#[test]
fn a_run_beyond_the_memory_budget_is_refused() {
    let (sandbox, sweep) = with_grid();
    assert_fails(&sandbox.cdca(&format!("{sweep} --memory 1")).output().unwrap(), 1, &["only 1 MB"]);
}

#[test]
fn arxiv_is_listed_as_not_run() {
    let sandbox = Sandbox::new();
    sandbox.write("grid.toml", "[grid]\ndataset = [\"ogbn-arxiv\", \"demo\"]");
    sandbox.stdout(&format!("sweep grid.toml {BRIEF}"));
    let cells = &read_json(&sandbox.files("results/sweeps")[0])["cells"];
    assert!(cells[0]["reason"].as_str().unwrap().contains("cdca fetch ogbn-arxiv") && cells[1]["key"].is_string());
    assert!(!sandbox.path("cache").exists());
}

#[test]
fn a_later_call_hides_no_stored_result() {
    let (sandbox, sweep) = with_grid();
    cdca_graph::write_npz(&cdca_graph::load("demo").unwrap(), sandbox.path("graph.npz")).unwrap();
    let sweep = format!("{sweep} --seeds 1 --set dataset=graph.npz");
    sandbox.stdout(&sweep);
    assert_eq!(sandbox.stdout(&format!("{sweep} --seed 5")).matches("2 of 2").count(), 4);
    sandbox.stdout(&format!("{sweep} --quick"));
    sandbox.stdout("report results");
    assert_eq!(sandbox.table("results/report/runs.csv").len(), 8);
}
