//! The stages of one seed's run.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cdca_defense::{Defended, defend_with, footprints};
use cdca_graph::Graph;
use cdca_models::{Classifier, Context};

use super::beside::beside;
use crate::metrics::{self, Measurements, Metrics, Predictions};
use crate::referee::Shuffle;
use crate::{EvalError, Experiment, Poisoning, Provenance, Trial};

/// The result of one seed.
#[derive(Clone)]
pub struct Outcome {
    /// The seed.
    pub seed: u64,
    /// Why the metrics show nothing, if they do not.
    pub caveat: Option<String>,
    /// Every metric. For an attack with several target classes, each is the mean over them.
    pub metrics: Metrics,
    /// What they were measured on.
    pub provenance: Provenance,
    /// The wall time of each stage and their `total`.
    pub seconds: BTreeMap<String, f64>,
    /// What the attack did.
    pub poisoning: Poisoning,
    /// The trained victim, with its training nodes numbered as in `poisoning`.
    pub victim: Defended,
    /// Its predictions on the full graph.
    pub predictions: Predictions,
}

/// The victim's model, trained without poison or defense.
struct Control {
    classifier: Arc<dyn Classifier>,
    untriggered: Vec<usize>,
}

/// The attacker's and the defender's work, and when the former was done.
struct Contest {
    poisoning: Poisoning,
    victim: Defended,
    untriggered: Vec<usize>,
    /// The victim's certificate on the graph without triggers, if it has one.
    radii: Option<Vec<usize>>,
    attack_time: Duration,
}

impl Experiment {
    /// Runs the seed of `trial`, reusing what it already holds.
    pub fn run_in(&self, trial: &Trial) -> Result<Outcome, EvalError> {
        let start = Instant::now();
        // Both victims start from the same weights, so that poison is all that sets them apart.
        let context = trial.context.stage("training the victim");
        let (contest, control) = beside(|| self.contest(trial, &context), || self.control(trial, &context));
        let contest = contest?;
        let control = control?;
        let training_end = start.elapsed();

        let (mut measured, predictions) = self.measure(&contest.poisoning, &contest, &control, trial.seed)?;
        let mut of_each_class = vec![measured];
        for &class in contest.poisoning.backdoor.triggers.keys().filter(|&&class| class != self.target) {
            of_each_class.push(self.measure(&self.poison_towards(class, trial)?, &contest, &control, trial.seed)?.0);
        }
        measured = Measurements::mean(&of_each_class);
        let Contest { poisoning, victim, untriggered, radii, attack_time } = contest;
        measured.extend(metrics::removal(&poisoning, &victim));
        measured.extend(metrics::certified(self.dataset(), &poisoning.case, &untriggered, radii.as_deref()));

        let end = start.elapsed();
        let stages = [
            ("attack", attack_time),
            ("victims", training_end.saturating_sub(attack_time)),
            ("evaluate", end - training_end),
            ("total", end),
        ];
        Ok(Outcome {
            seed: trial.seed,
            caveat: poisoning.case.caveat(self.dataset(), &control.untriggered),
            metrics: measured.metrics,
            provenance: Provenance::new(self, trial, &poisoning, measured.counts)
                .if_several_classes("The figures are means over the target classes."),
            seconds: stages.map(|(stage, time)| (stage.into(), time.as_secs_f64())).into(),
            poisoning,
            victim,
            predictions,
        })
    }

    fn contest(&self, trial: &Trial, context: &Context) -> Result<Contest, EvalError> {
        let start = Instant::now();
        let poisoning = self.poison(trial)?;
        let attack_time = start.elapsed();

        let shuffle = Shuffle::draw(poisoning.training.graph.nodes(), trial.seed);
        let set = shuffle.set(&poisoning.training);
        let mut victim =
            defend_with(trial.victim.clone(), &self.methods.defenses, &set, self.methods.victim.clone(), context)?;
        let back = shuffle.inverse();
        victim.cleaned = back.set(&victim.cleaned);
        victim.flagged = back.nodes(&victim.flagged);

        let (shuffle, graph) = self.untriggered_graph(trial.seed);
        let untriggered = shuffle.predictions(&victim, &graph, self.dataset().class_names.len())?;
        let radii = shuffle.radii(&victim, &graph)?;
        Ok(Contest { poisoning, victim, untriggered, radii, attack_time })
    }

    fn control(&self, trial: &Trial, context: &Context) -> Result<Arc<Control>, EvalError> {
        trial.controls.get_or_make(format!("{:?}", self.config.victim), || {
            let set = &trial.split.training;
            let set = Shuffle::draw(set.graph.nodes(), trial.seed).set(set);
            let classifier = self.methods.victim.fit(&set, &context.renamed("training the unpoisoned control"))?;
            let (shuffle, graph) = self.untriggered_graph(trial.seed);
            let untriggered = shuffle.predictions(&*classifier, &graph, self.dataset().class_names.len())?;
            Ok(Control { classifier, untriggered })
        })
    }

    /// The full graph without triggers, as the models of `seed` see it.
    fn untriggered_graph(&self, seed: u64) -> (Shuffle, Graph) {
        let graph = &self.dataset().graph;
        let shuffle = Shuffle::draw(graph.nodes(), seed);
        let shuffled = shuffle.graph(graph);
        (shuffle, shuffled)
    }

    /// The metrics of the test triggers of `poisoning`, and the victim's predictions behind them.
    fn measure(
        &self,
        poisoning: &Poisoning,
        contest: &Contest,
        control: &Control,
        seed: u64,
    ) -> Result<(Measurements, Predictions), EvalError> {
        let dataset = self.dataset();
        let shuffle = Shuffle::draw(poisoning.triggered.nodes(), seed);
        let triggered = shuffle.graph(&poisoning.triggered);
        let predict = |classifier| shuffle.predictions(classifier, &triggered, dataset.class_names.len());
        let of_victim = Predictions { untriggered: contest.untriggered.clone(), triggered: predict(&contest.victim)? };
        let of_control =
            Predictions { untriggered: control.untriggered.clone(), triggered: predict(&*control.classifier)? };

        let mut measured = poisoning.case.measure(dataset, &of_victim, Some(&of_control));
        measured.extend(metrics::trigger_size(&dataset.graph, &poisoning.test_triggers));
        if self.config.footprint {
            let scores = footprints(&*contest.victim.model, &contest.victim.filtered(&triggered)?)?.scores;
            measured.extend(metrics::footprint(&poisoning.case, &shuffle.restored(&scores)));
        }
        Ok((measured, of_victim))
    }
}
