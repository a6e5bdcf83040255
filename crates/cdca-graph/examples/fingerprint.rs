//! Prints what was read from each name or path given: `cargo run --release --example fingerprint -- demo`.

use std::process::ExitCode;

fn main() -> ExitCode {
    for name in std::env::args().skip(1) {
        let data = match cdca_graph::load(&name) {
            Ok(data) => data,
            Err(error) => {
                eprintln!("error: {error}");
                return ExitCode::FAILURE;
            }
        };
        let (graph, sizes) = (&data.graph, data.class_sizes());
        let (nodes, edges, features) = (graph.nodes(), graph.adjacency().edges().count(), graph.features().width());
        println!("{nodes} nodes, {edges} edges, {features} features, class sizes {sizes:?}: {}", data.fingerprint());
        data.notes.iter().for_each(|note| eprintln!("{note}"));
    }
    ExitCode::SUCCESS
}
