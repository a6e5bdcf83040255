use std::collections::HashMap;

use burn::tensor::Device;
use cdca_graph::synthetic::Citation;
use cdca_graph::{Seed, Split, SplitPreset, TrainingSet};
use cdca_models::{Autoencoder, Context, ModelError, Network, Trainable, Trainer, VictimConfig};

use crate::support::{assert_close, layers};

pub fn small_set() -> TrainingSet {
    let dataset = Citation { nodes: 300, features: 80, classes: 3, ..Citation::default() }.generate(Seed(1));
    Split::draw(&dataset, SplitPreset::Paper, Seed(0)).unwrap().training
}

fn fit_gcn(config: VictimConfig, set: &TrainingSet) -> Result<Network, ModelError> {
    Trainer::gcn(config)?.fit(set, &Context::new(Device::flex(), Seed(0)))
}

pub fn training_agrees_with_the_cpu(device: &Device) {
    let (set, config) = (small_set(), VictimConfig { epochs: 30, ..VictimConfig::default() });
    for (name, layer) in layers(8) {
        let trainer = Trainer::new(layer, config.clone()).unwrap();
        let scores = |device: &Device| {
            trainer.fit(&set, &Context::new(device.clone(), Seed(0))).unwrap().scores(&set.graph).unwrap()
        };
        let found = scores(device);
        assert_close(&found, &scores(&Device::flex()), 2e-3, name);
        let predicted = found.argmax();
        let right = set.validation.iter().filter(|&(node, class)| predicted[node] == class).count();
        assert!(right * 10 > set.validation.nodes.len() * 6, "{name} gets {right} right");
    }
}

#[test]
fn the_first_epoch_with_the_best_validation_accuracy_is_kept() {
    let set = small_set();
    for layers in [1, 2] {
        let scores_after = |epochs| {
            fit_gcn(VictimConfig { epochs, layers, ..VictimConfig::default() }, &set)
                .unwrap()
                .scores(&set.graph)
                .unwrap()
        };
        let runs: Vec<_> = (1..=30).map(scores_after).collect();
        let hits = |run: usize| {
            let predicted = runs[run].argmax();
            set.validation.iter().filter(|&(node, class)| predicted[node] == class).count()
        };
        assert!(hits(29) > hits(0));
        // One more epoch either does strictly better or changes nothing.
        (1..30).for_each(|run| assert!(hits(run) > hits(run - 1) || runs[run] == runs[run - 1], "epoch {run}"));
    }
}

#[test]
fn a_loss_that_turns_nan_is_an_error() {
    let result = fit_gcn(VictimConfig { learning_rate: 1e30, epochs: 5, ..VictimConfig::default() }, &small_set());
    assert_eq!(result.unwrap_err(), ModelError::Diverged("node classifier"));
    let frozen = fit_gcn(VictimConfig { weight_decay: 1e30, epochs: 5, ..VictimConfig::default() }, &small_set());
    assert_eq!(frozen.unwrap_err(), ModelError::Diverged("node classifier"));
}

#[test]
fn an_autoencoder_has_an_error_for_each_row_even_of_none() {
    let (set, context) = (small_set(), Context::new(Device::flex(), Seed(0)));
    let features = set.graph.features();
    let fitted = Autoencoder { epochs: 1, ..Autoencoder::default() }.fit(features, &context).unwrap();
    for nodes in [&[][..], &[3], &[3, 1, 4]] {
        assert_eq!(fitted.errors(&features.select(nodes)).unwrap().len(), nodes.len());
    }
}

#[test]
fn weights_survive_a_file_and_fit_only_their_own_model() {
    let (set, config) = (small_set(), VictimConfig { epochs: 3, ..VictimConfig::default() });
    let trained = fit_gcn(config.clone(), &set).unwrap();
    let file = trained.weights().to_safetensors(HashMap::new()).unwrap();
    let blank = |config| Trainer::gcn(config).unwrap().init(80, 3, &Context::new(Device::flex(), Seed(9)));

    let mut loaded = blank(config.clone());
    assert!(loaded.weights_mut().load_safetensors(&file[..file.len() - 1]).is_err());
    loaded.weights_mut().load_safetensors(&file).unwrap();
    assert_eq!(loaded.scores(&set.graph), trained.scores(&set.graph));
    let error = blank(VictimConfig { hidden: 8, ..config }).weights_mut().load_safetensors(&file).unwrap_err();
    assert!(error.to_string().contains("layers.0.weight is F32 [80, 32]"), "{error}");
}
