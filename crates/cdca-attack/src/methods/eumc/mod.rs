//! EUMC (arXiv 2412.17213): one poisoning, with a trigger for every class.
//!
//! 1. A pool of real subgraphs is drawn, and each gets the class that it pulls nodes to ([`subgraphs`]).
//! 2. The trigger for a host and a class is that class's entry with the greatest summed cosine to the host. The host is
//!    linked to each of its nodes with a cosine above a threshold, and always to the closest ([`placement`]).
//! 3. Each round gives every host a random class, and takes one step of the surrogate and one of the pool. The pool's
//!    loss is the cross-entropy of the labelled nodes, the hosts and some extra hosts, plus
//!    `λ mean max(0, T − cosine)` over the triggers' edges. It is summed over the closest entries and random ones.
//!
//! In the authors' code a slip gives most entries a random class, and the hosts' final classes are random. Here the
//! classes are dealt to the hosts in turn, so that a small budget leaves none out. A subgraph's embedding is the mean
//! of its nodes' in the whole graph, and any pair in it can become an edge.

mod placement;
mod pool;
mod subgraphs;

use std::collections::BTreeSet;
use std::sync::Arc;

use burn::tensor::Tensor;
use cdca_graph::{Graph, Labels, Overlay, Rng};
use cdca_models::{
    Adam, Context, Field, IdleSetting, LabelLoss, Method, ModelError, Needs, Network, SettingError, Source, Trainable,
    Weights, Workload,
};
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use self::placement::{HostDirections, Placed};
use self::pool::Pool;
use self::subgraphs::Entry;
use crate::learning::SurrogateConfig;
use crate::losses::SimilarityHinge;
use crate::{
    Attack, AttackError, AttackKind, Backdoor, GeneratorNetwork, HostSelection, Rules, Selection, Task, Trigger,
    select_hosts,
};

pub(super) fn kind() -> AttackKind {
    let about = "A pool of learned subgraphs, with triggers for every class";
    let defaults =
        |workload: &Workload| Eumc { surrogate: SurrogateConfig::default().suited_to(workload), ..Eumc::default() };
    AttackKind::with_builder("eumc", about, defaults, |attack| Ok(Arc::new(attack)))
        .sourced(Source::paper("EUMC, arXiv 2412.17213"))
}

/// The attack on several target classes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Eumc {
    /// How hosts are chosen.
    #[serde(flatten)]
    pub hosts: HostSelection,
    /// The rounds of the loop.
    pub rounds: usize,
    /// Pool nodes that get a trigger in the pool's step only. They are drawn once.
    pub extra_hosts: usize,
    /// The MLP that turns the pool's rows into trigger rows, and the optimiser of both.
    pub generator: GeneratorNetwork,
    /// The attacker's stand-in for the victim.
    pub surrogate: SurrogateConfig,
    /// λ and T.
    pub similarity: SimilarityHinge,
    /// What only this attack has.
    pub eumc: EumcConfig,
}

/// `[attack.eumc]`
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct EumcConfig {
    /// The pool has this many subgraphs times the number of classes.
    pub entries_per_class: usize,
    /// The cosine above which a host is linked to a node of its trigger.
    pub link_threshold: f64,
}

impl Default for Eumc {
    fn default() -> Self {
        Self {
            hosts: HostSelection { selection: Selection::Cluster, ..HostSelection::random() },
            rounds: 300,
            extra_hosts: 256,
            generator: GeneratorNetwork { hidden: 64, learning_rate: 0.001, weight_decay: 0.0 },
            surrogate: SurrogateConfig::default(),
            similarity: SimilarityHinge { weight: 5.0, threshold: 0.4 },
            eumc: EumcConfig { entries_per_class: 4, link_threshold: 0.2 },
        }
    }
}

impl Method for Eumc {
    fn check(&self) -> Result<(), SettingError> {
        self.hosts.check()?;
        self.generator.check()?;
        self.surrogate.check()?;
        self.similarity.check()?;
        SettingError::within("rounds", self.rounds, 1..=1_000_000)?;
        SettingError::within("eumc.entries_per_class", self.eumc.entries_per_class, 1..=1000)?;
        SettingError::within("eumc.link_threshold", self.eumc.link_threshold, -1.0..=1.0)
    }

    fn idle_settings(&self) -> Vec<IdleSetting> {
        // The pool is drawn with the benign model's embeddings, however the hosts are chosen.
        let mut idle = self.hosts.idle_settings();
        idle.retain(|setting| setting.key == "degree_weight");
        [idle, self.similarity.idle_settings()].concat()
    }
}

impl Attack for Eumc {
    fn train(&self, task: &Task, context: &Context) -> Result<Backdoor, AttackError> {
        self.check()?;
        let hosts = select_hosts(&self.hosts, task, context)?;
        let benign = self.hosts.benign_view(task, context)?;
        let classes = target_classes(task);
        let entries = subgraphs::draw(self.entries(task), &classes, task, &benign, &context.stage("pool"))?;
        let start = Pool::new(self, &entries, task, context);
        let pool = self.learn(start, task, &hosts, &context.stage("learning triggers"))?;
        backdoor(pool, task, hosts)
    }

    fn restore(&self, task: &Task, hosts: Vec<usize>, file: &[u8], context: &Context) -> Result<Backdoor, AttackError> {
        let blank = Entry { nodes: vec![0; task.rules.size], class: task.target };
        let mut pool = Pool::new(self, &vec![blank; self.entries(task)], task, context);
        pool.load(file, &target_classes(task))?;
        backdoor(pool, task, hosts)
    }

    fn needs(&self, workload: &Workload, rules: &Rules) -> Needs {
        let size = rules.size as f64;
        let pool_rows = self.eumc.entries_per_class as f64 * workload.classes * size;
        let hosts = workload.nodes.min(rules.budget.saturating_add(self.extra_hosts) as f64);
        let training = workload.network(self.surrogate.layers, self.surrogate.hidden)
            + self.generator.needs(workload, workload.features * size, hosts)
            + Needs::tensors(pool_rows * workload.features, 16.0)
            + Needs::tensors(pool_rows * hosts.max(workload.nodes / 10.0), 6.0);
        training.or(self.hosts.needs(workload))
    }
}

/// Every class that has a labelled node, and the task's own.
fn target_classes(task: &Task) -> Vec<usize> {
    let classes = task.set().labelled.classes.iter().copied().chain([task.target]);
    BTreeSet::from_iter(classes).into_iter().collect()
}

fn backdoor(pool: Pool, task: &Task, hosts: Vec<usize>) -> Result<Backdoor, AttackError> {
    let classes = target_classes(task);
    let labels = Labels::from_iter(hosts.iter().copied().zip(classes.iter().copied().cycle()));
    let overlay = pool.attach(&task.set().graph, &labels)?;
    let trigger_for = |class| (class, Arc::new(ClassTrigger { pool: pool.clone(), class }) as Arc<dyn Trigger>);
    Ok(Backdoor { hosts, overlay, labels, triggers: classes.into_iter().map(trigger_for).collect() })
}

#[derive(Debug)]
struct ClassTrigger {
    pool: Pool,
    class: usize,
}

impl Trigger for ClassTrigger {
    fn attach(&self, graph: &Graph, hosts: &[usize]) -> Result<Overlay, AttackError> {
        self.pool.attach(graph, &Labels::default().extended(hosts, self.class))
    }

    fn weights(&self) -> Option<Weights> {
        Some(self.pool.saved())
    }
}

impl Eumc {
    fn entries(&self, task: &Task) -> usize {
        self.eumc.entries_per_class * target_classes(task).len()
    }

    fn learn(&self, mut pool: Pool, task: &Task, hosts: &[usize], context: &Context) -> Result<Pool, ModelError> {
        let mut surrogate = self.surrogate.init(task, &context.stage("surrogate"));
        let mut surrogate_adam = Adam::new("surrogate", self.surrogate.learning_rate, self.surrogate.weight_decay);
        let mut pool_adam = self.generator.adam();
        let mut rng = context.seed.stream("classes and entries").rng();

        let spare = task.candidates_besides(hosts);
        let extra = spare.sample(&mut context.seed.stream("extra hosts").rng(), self.extra_hosts);
        let with_extra = Vec::from_iter(hosts.iter().chain(extra).copied());
        let poisoned = Carriers::new(hosts, &pool, task, &surrogate);
        let practice = Carriers::new(&with_extra, &pool, task, &surrogate);

        for _ in context.steps(self.rounds) {
            let tracked = pool.tracked();
            let output = tracked.output();
            let fixed = output.without_gradient();
            let wanted = poisoned.random_classes(&mut rng);
            let placed = fixed.place(&fixed.cosines(&poisoned.directions), pool.entries_of(&wanted));
            surrogate_adam.step(&mut surrogate, |surrogate| Ok(poisoned.label_loss(&wanted, &placed, surrogate)))?;

            let wanted = practice.random_classes(&mut rng);
            let cosines = output.cosines(&practice.directions);
            let loss_among = |allowed: Tensor<2>| {
                let placed = output.place(&cosines, allowed);
                let hinge = placed.hinge(self.similarity.threshold);
                practice.label_loss(&wanted, &placed, &surrogate) + hinge * self.similarity.weight
            };
            let loss = loss_among(pool.entries_of(&wanted)) + loss_among(pool.any_entry_of(&wanted, &mut rng));
            pool_adam.descend(&mut pool, tracked, loss)?;
        }
        surrogate_adam.check()?;
        pool_adam.check().map(|()| pool)
    }
}

/// Some nodes that carry a trigger in every round, and the field of these and the labelled nodes.
struct Carriers<'a> {
    task: &'a Task,
    classes: Vec<usize>,
    nodes: Vec<usize>,
    directions: HostDirections,
    field: Field,
}

impl<'a> Carriers<'a> {
    fn new(nodes: &[usize], pool: &Pool, task: &'a Task, surrogate: &Network) -> Self {
        let set = task.set();
        let outputs = set.labelled.overridden_by(&Labels::default().extended(nodes, task.target)).nodes;
        let open = pool.open_overlay(set.graph.nodes(), nodes);
        let field = Field::under_overlay(&set.graph, &open, &outputs, surrogate.depth(), &surrogate.device());
        let directions = HostDirections::new(&set.graph, nodes, &surrogate.device());
        Self { task, classes: target_classes(task), nodes: nodes.to_vec(), directions, field }
    }

    fn random_classes(&self, rng: &mut Rng) -> Labels {
        self.nodes.iter().filter_map(|&node| Some((node, *self.classes.choose(rng)?))).collect()
    }

    /// The mean cross-entropy of the labelled nodes, and of the carriers against their `wanted` classes.
    fn label_loss(&self, wanted: &Labels, placed: &Placed, surrogate: &Network) -> Tensor<1> {
        let set = self.task.set();
        let loss = LabelLoss::new(&set.labelled.overridden_by(wanted), set.balanced, &surrogate.device());
        loss.of(surrogate.logits(&placed.fill(&self.field)))
    }
}
