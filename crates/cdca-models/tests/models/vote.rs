use burn::tensor::{Device, Tensor};
use cdca_graph::Seed;
use cdca_models::vote::{Cap, Say, StudentConfig, Vote, VoteRecipe};
use cdca_models::{Classifier, Context, LabelLoss, Trainer, VictimConfig};

use crate::support::{assert_close, assert_matches, output_and_gradients, random};
use crate::training::small_set;

pub fn beliefs_and_gradients_agree_with_the_cpu(device: &Device) {
    let graph = small_set().graph;
    let beliefs = |[own_scores]: [Tensor<2>; 1]| {
        let vote = Vote::new(graph.adjacency(), &Vec::from_iter(0..graph.nodes()));
        vote.beliefs(own_scores, Say { cap: 1.5, own_weight: 0.5 })
    };
    assert_matches([random(graph.nodes(), 3, &mut Seed(0).rng())], device, beliefs, beliefs);
}

pub fn the_student_agrees_with_the_cpu(device: &Device) {
    let set = small_set();
    let teacher = Trainer::gcn(VictimConfig { epochs: 30, ..VictimConfig::default() }).unwrap();
    let teacher = teacher.fit(&set, &Context::new(Device::flex(), Seed(0))).unwrap();
    let student = StudentConfig { epochs: 10, ..StudentConfig::default() };
    let recipe = VoteRecipe { cap: Cap::Given(1.0), student, ..VoteRecipe::default() };
    let rows = [random(4, set.graph.features().width(), &mut Seed(0).rng())];

    let [found, expected] = [device.clone(), Device::flex()].map(|device| {
        let loss = LabelLoss::new(&set.labelled, false, &device);
        let context = Context::new(device.clone(), Seed(0));
        let vote = recipe.fit(&teacher, &set, &|logits| loss.of(logits), &context).unwrap();
        let mut matrices = output_and_gradients(&rows, &device, |[rows]| vote.student.logits(rows));
        matrices.push(vote.scores(&set.graph).unwrap());
        matrices
    });
    for (at, what) in ["logits", "gradient", "beliefs"].into_iter().enumerate() {
        assert_close(&found[at], &expected[at], 2e-3, what);
    }
}
