//! What `ulimit` does to a process that reads or writes a graph.

use std::process::Output;

use crate::sandbox::{Sandbox, binary};

fn under_limit(sandbox: &Sandbox, limit: &str, arguments: &str) -> Output {
    let script = format!("ulimit -c 0; ulimit {limit}; exec \"$0\" {arguments}");
    let mut command = sandbox.program("sh");
    command.args(["-c", &script]).arg(binary()).env("RAYON_NUM_THREADS", "1").output().unwrap()
}

#[test]
fn the_allocators_reserve_counts_as_free_memory() {
    let sandbox = Sandbox::new();
    // The reader asks for 168 MB more at this many nodes. That fits only in the gigabyte that the allocator has mapped.
    let rows = String::from_iter((0..1 << 20).map(|node| format!("{node},{},{}\n", node % 2, node % 7)));
    sandbox.write("mine/nodes.csv", format!("id,label,x\n{rows}"));
    sandbox.write("mine/edges.csv", "source,target\n0,1\n");
    let output = under_limit(&sandbox, "-v 1200000", "inspect mine");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_writer_that_is_killed_leaves_no_file() {
    let sandbox = Sandbox::new();
    // The signal at the limit on a file's size kills the process in the middle of a write, as SIGKILL could.
    let output = under_limit(&sandbox, "-f 8", &format!("export {} --out export", crate::sandbox::BRIEF));
    assert_eq!(output.status.code(), None, "{}", String::from_utf8_lossy(&output.stderr));
    let names = sandbox.path("export").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let drafts = Vec::from_iter(names.filter(|name| name.to_string_lossy().ends_with(".tmp")));
    assert!(drafts.is_empty(), "{drafts:?}");
}
