//! What a run will take, so that one that cannot fit is refused before it starts.

use cdca_graph::Dataset;

use crate::Config;

/// Estimates in bytes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Needs {
    /// The peak of one run, on top of its data set.
    pub memory: u64,
    pub largest_tensor: u64,
}

impl Needs {
    pub fn of(config: &Config, dataset: &Dataset) -> Self {
        let (graph, attack, victim) = (&dataset.graph, &config.attack, &config.victim);
        // Floats, since a product of settings can overflow any integer.
        let [nodes, features, classes] =
            [graph.nodes(), graph.features().width(), dataset.class_names.len()].map(|n| n as f64);
        let stored = graph.features().stored_values() as f64;
        let messages = nodes + graph.adjacency().messages() as f64;
        let layers = victim.layers.max(attack.surrogate.layers) as f64;
        let hidden = victim.hidden.max(attack.surrogate.hidden).max(attack.benign_hidden) as f64;
        let with_triggers =
            (nodes / 10.0).max(attack.budget.saturating_add(attack.extra_hosts).min(graph.nodes()) as f64);

        // Under the guard the victim also trains on a copy of each labelled node.
        let copies = if config.defense.name.contains("guard") && config.defense.guard.distil > 0.0 { 1.5 } else { 1.0 };
        let [nodes, stored] = [copies * nodes, copies * stored];

        // Each kind of tensor, with the number of copies that are alive at the peak.
        let tensors = [
            (stored, if stored < nodes * features { 12.0 } else { 3.0 }),
            (messages, 8.0 * layers),
            (messages * victim.heads as f64, if victim.name == "gat" { 12.0 * layers } else { 0.0 }),
            (nodes * hidden, 6.0 * layers),
            (nodes * classes, 6.0),
            (features.max(hidden * f64::from(layers > 2.0)) * hidden, 60.0),
            (attack.generator.hidden as f64 * features * attack.size as f64, 8.0),
            (with_triggers * features * attack.size as f64, 4.0),
        ];
        let used = tensors.iter().filter(|(_, copies)| *copies > 0.0);
        Self {
            memory: (4.0 * used.clone().map(|(values, copies)| values * copies).sum::<f64>()) as u64,
            largest_tensor: (4.0 * used.map(|(values, _)| *values).fold(0.0, f64::max)) as u64,
        }
    }
}
