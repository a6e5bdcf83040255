//! The first-order bi-level loop (Eq. 11 and 12 of the paper).

use burn::tensor::Tensor;
use cdca_models::ops::{Classes, cross_entropy, download};
use cdca_models::{Adam, Context, Field, ModelError, Network};
use rand::seq::IndexedRandom;

use super::{Generator, LearnedTrigger, Problem, Scene, Site};
use crate::losses::{Detector, Step};

/// Each round takes one surrogate step with the triggers held fixed, then one generator step.
pub(super) fn train<G: Generator>(
    problem: &Problem<'_>,
    LearnedTrigger { mut generator, mut surrogate }: LearnedTrigger<G>,
    context: &Context,
) -> Result<LearnedTrigger<G>, ModelError> {
    let Problem { config, set, target, hosts, .. } = *problem;
    let context = context.stage("learning triggers");

    let poisoned = set.labelled.extended(hosts, target);
    let poisoned_classes = Classes::new(&poisoned.classes, &context.device);
    let scaffold = generator.scaffold(set.graph.nodes(), hosts);
    let poisoned_field =
        Field::with_scaffold(&set.graph, &scaffold, &poisoned.nodes, surrogate.depth(), &context.device);
    let site = Site::new(&set.graph, hosts, &surrogate);

    let (mut spare, mut rng) = (set.pool(), context.seed.stream("extra hosts").rng());
    let taken: std::collections::HashSet<_> = hosts.iter().collect();
    spare.retain(|node| !taken.contains(node));
    let mut draw_scene = |generator: &G, surrogate: &Network| {
        let all: Vec<usize> = hosts.iter().chain(spare.sample(&mut rng, config.extra_hosts)).copied().collect();
        Scene::new(problem, &all, generator, surrogate)
    };
    let redraws = config.redraw_extra_hosts && (1..spare.len()).contains(&config.extra_hosts);
    let mut scene = draw_scene(&generator, &surrogate);

    let mut lower = Adam::new("surrogate", config.surrogate.learning_rate, config.surrogate.weight_decay);
    let mut upper = Adam::new("trigger generator", config.generator.learning_rate, config.generator.weight_decay);
    let mut detector =
        (config.detector.weight > 0.0).then(|| Detector::new(config.detector, set, &context)).transpose()?;
    let mut best: Option<(f32, G)> = None;

    for _ in context.steps(config.rounds) {
        let triggers = generator.generate(&site, &surrogate);
        let before = config.simultaneous.then(|| surrogate.clone());
        lower.step(&mut surrogate, |surrogate| {
            Ok(cross_entropy(surrogate.logits(&triggers.fill(&poisoned_field)), &poisoned_classes).mean())
        })?;
        if let Some(detector) = &mut detector {
            detector.learn(triggers.dense())?;
        }
        // They share the generator's weights, which Adam would otherwise have to copy.
        drop(triggers);

        let tracked = generator.tracked();
        let loss = generator_loss(problem, &scene, &tracked, before.as_ref().unwrap_or(&surrogate), detector.as_ref())?;
        if config.keep_best {
            let value = download(loss.clone().unsqueeze())?.values()[0];
            if best.as_ref().is_none_or(|(lowest, _)| value < *lowest) {
                best = Some((value, generator.clone()));
            }
        }
        upper.descend([(&mut generator, tracked)], loss)?;
        if redraws {
            scene = draw_scene(&generator, &surrogate);
        }
    }
    upper.check()?;
    lower.check()?;
    Ok(LearnedTrigger { generator: best.map_or(generator, |(_, best)| best), surrogate })
}

type Term<'a> = &'a dyn Fn() -> Result<Option<Tensor<1>>, ModelError>;

/// `L_t + β L_c + γ L_p`, and the terms of the other methods. A term of weight 0 is not computed.
fn generator_loss(
    problem: &Problem<'_>,
    scene: &Scene,
    generator: &impl Generator,
    surrogate: &Network,
    detector: Option<&Detector>,
) -> Result<Tensor<1>, ModelError> {
    let (config, step) = (problem.config, Step::new(problem, scene, generator, surrogate));
    let terms: [(f64, Term<'_>); 6] = [
        (config.beta, &|| step.neighbour_contrast()),
        (config.gamma, &|| Ok(step.probability_suppression())),
        (config.consistency, &|| Ok(step.neighbour_consistency())),
        (config.similarity.weight, &|| Ok(Some(step.similarity_hinge()))),
        (config.detector.weight, &|| Ok(detector.map(|detector| step.loss_of_being_caught(detector)))),
        (config.enhancement, &|| step.enhancement()),
    ];
    let mut loss = step.attack_loss() * config.alpha;
    for (weight, term) in terms.into_iter().filter(|(weight, _)| *weight > 0.0) {
        if let Some(term) = term()? {
            loss = loss + term * weight;
        }
    }
    Ok(loss)
}
