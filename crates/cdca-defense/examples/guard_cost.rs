//! Times a 2-layer GCN's inference with and without the guard, on the data set that the one argument names.

use std::error::Error;
use std::time::Instant;

use cdca_defense::GuardConfig;
use cdca_graph::{Graph, Seed};
use cdca_models::{Backend, Context, ModelError, Trainer, VictimConfig};

const REPEATS: usize = 7;

fn main() -> Result<(), Box<dyn Error>> {
    let dataset = cdca_graph::load(&std::env::args().nth(1).ok_or("usage: guard_cost NAME|PATH")?)?;
    let (graph, context) = (&dataset.graph, Context::new(Backend::Cpu.open()?.device, Seed(0)));
    let network =
        Trainer::gcn(VictimConfig::default())?.init(graph.features().width(), dataset.class_names.len(), &context);
    let guard = GuardConfig::default().fitted_to(graph);
    let seconds = |view: &dyn Fn() -> Graph| {
        let start = Instant::now();
        network.scores(&view()).map(|_| start.elapsed().as_secs_f64())
    };
    let pair = |_| Ok([seconds(&|| graph.clone())?, seconds(&|| guard.view(graph))?]);
    let pairs: Vec<_> = (0..REPEATS).map(pair).collect::<Result<_, ModelError>>()?;
    let [plain, guarded] = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).fold(f64::MAX, f64::min));
    println!("best of {REPEATS}: plain {plain:.3} s, guarded {guarded:.3} s, {:.1} times as long", guarded / plain);
    Ok(())
}
