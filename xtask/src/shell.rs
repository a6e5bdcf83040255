//! Running Cargo and the programs that it builds.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};

/// The workspace's folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Cargo, in the workspace's folder.
pub fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    // `cargo run` sets these for xtask. Build scripts that watch them would run again.
    for (name, _) in std::env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    cargo.current_dir(root());
    cargo
}

/// Runs a command, and fails if it does.
pub fn run(command: &mut Command) -> anyhow::Result<()> {
    output(command.stdout(Stdio::inherit())).map(drop)
}

/// Runs a command and returns its stdout. Its stderr is shown.
pub fn output(command: &mut Command) -> anyhow::Result<String> {
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot start {command:?}"))?;
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().display();
    ensure!(output.status.success(), "{name} {} ended with {}", first_argument(command), output.status);
    Ok(String::from_utf8(output.stdout)?)
}

fn first_argument(command: &Command) -> String {
    command.get_args().next().unwrap_or_default().display().to_string()
}

/// Builds `cdca` with the Cargo feature that `backend` needs, and returns its path.
pub fn build_cdca(backend: &str) -> anyhow::Result<PathBuf> {
    let mut build = cargo();
    build.args(["build", "--release", "--bin", "cdca", "--message-format=json-render-diagnostics"]);
    if backend != "cpu" {
        build.args(["--features", backend]);
    }
    let executable = |line| Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.into());
    output(&mut build)?.lines().rev().find_map(executable).context("Cargo built no binary")
}
