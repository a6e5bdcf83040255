//! End-to-end tests of the `cdca` binary, each in a scratch folder.
//!
//! `cargo test --release` in the workspace's folder builds the binary. With `-p cdca-tests`, build it first.

mod audit;
mod bad_input;
mod certificates;
mod commands;
mod downloads;
mod honest_results;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(unix)]
mod mishaps;
mod nothing_lost;
mod own_graph;
mod own_model;
mod own_paper;
mod published_methods;
mod real_data;
mod recipes;
mod report;
mod run;
mod sandbox;
mod sweep;
mod tabular;
mod version_1;
