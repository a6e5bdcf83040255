//! What a machine does to a process must lose nothing and corrupt nothing.

use std::process::Stdio;
use std::time::Duration;

use crate::sandbox::{BRIEF, Sandbox, assert_fails, binary, stdout};
use crate::sweep::{CELLS, assert_resumes, with_grid};

#[test]
fn a_sweep_that_is_killed_or_interrupted_resumes() {
    let (sandbox, sweep) = with_grid();
    for signal in ["KILL", "INT"] {
        let stored = sandbox.files("results/cells").len();
        let mut child =
            sandbox.cdca(&format!("{sweep} --jobs 1")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while sandbox.files("results/cells").len() == stored && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        stdout(sandbox.program("sh").args(["-c", &format!("kill -s {signal} {}", child.id())]));
        child.wait().unwrap();
        assert!(signal == "INT" || sandbox.stored_metrics("results").len() < CELLS);
    }
    assert_resumes(&sandbox, &sweep);
}

#[test]
fn a_sweep_that_cannot_write_a_whole_file_resumes() {
    let (sandbox, sweep) = with_grid();
    sandbox.stdout(&format!("{sweep} --shard 2/3"));
    let before = sandbox.stored_metrics("results");
    // A limit on file sizes stands in for a full disk. The first stops a new list, and the second the cells.
    for (flags, file) in [("--seeds 4", "sweeps"), ("", "cells")] {
        let script = format!("trap '' XFSZ; ulimit -f 2; exec \"$0\" {sweep} {flags}");
        let output = sandbox.program("sh").args(["-c", &script]).arg(binary()).output().unwrap();
        assert_fails(&output, 1, &["cannot write", file]);
        assert_eq!(sandbox.stored_metrics("results"), before);
    }
    assert_resumes(&sandbox, &sweep);
}

#[test]
fn two_processes_share_a_folder() {
    let (sandbox, sweep) = with_grid();
    let tables =
        std::thread::scope(|scope| [(); 2].map(|()| scope.spawn(|| sandbox.stdout(&sweep))).map(|t| t.join().unwrap()));
    assert_eq!(tables[0], tables[1]);
    assert_resumes(&sandbox, &sweep);
}

#[test]
fn closed_pipes_are_no_error_and_lose_no_result() {
    let (sandbox, sweep) = with_grid();
    let run = format!("run {BRIEF} --out single");
    for arguments in ["list", "completions bash", "inspect demo", &run, &sweep] {
        let (_, closed) = std::io::pipe().unwrap();
        let status = sandbox.cdca(arguments).stdout(closed.try_clone().unwrap()).stderr(closed).status().unwrap();
        assert!(status.success(), "{arguments}: {status}");
    }
    assert_eq!((sandbox.stored_metrics("single").len(), sandbox.stored_metrics("results").len()), (1, CELLS));
}

#[test]
fn a_read_only_data_folder_is_read_and_left_alone() {
    let sandbox = Sandbox::new();
    cdca_graph::write_csv_folder(&cdca_graph::load("demo").unwrap(), sandbox.path("data/mine")).unwrap();
    let chmod = |mode| stdout(sandbox.program("chmod").args(["-R", mode, "data"]));
    // Permissions do not bind root, but any write would show in these times.
    let changed = || ["data", "data/mine"].map(|folder| sandbox.path(folder).metadata().unwrap().modified().unwrap());
    chmod("a-w");
    let before = changed();
    assert_eq!(sandbox.json(&format!("run --dataset mine {BRIEF}"))["config"]["dataset"], "mine");
    assert_eq!(changed(), before);
    chmod("u+w");
}
