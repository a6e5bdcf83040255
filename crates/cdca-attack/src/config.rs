//! The `[attack]` table of a config. The defaults here are CDCA's; each method changes a few.

use std::fmt;

use cdca_models::SettingError;
use serde::{Deserialize, Serialize};

/// Every setting of every attack.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AttackConfig {
    /// The method.
    pub name: String,
    /// The class that triggers should lead to.
    pub target_class: ClassName,
    /// The number of hosts to poison.
    pub budget: usize,
    /// Nodes in a trigger.
    pub size: usize,
    /// The original nodes that a trigger is tied to: its host, and one more drawn at random for each above 1.
    pub anchors: usize,
    /// What trigger rows may look like.
    pub features: FeatureMode,
    /// The largest norm of a trigger row, in mean norms of real rows. 0 leaves it free.
    pub norm_cap: f64,

    /// How hosts are chosen.
    pub selection: Selection,
    /// Whether nodes that already look like the target class may be hosts.
    pub hosts_in_target_class: bool,
    /// The weight of a node's degree against its other score, for `outlier` and `cluster`.
    pub degree_weight: f64,
    /// Epochs of the attacker's benign model.
    pub benign_epochs: usize,
    /// Its hidden width.
    pub benign_hidden: usize,

    /// Rounds of the bi-level loop.
    pub rounds: usize,
    /// Whether the generator's step uses the surrogate from before the round's own step.
    pub simultaneous: bool,
    /// Whether to keep the generator with the lowest loss instead of the last.
    pub keep_best: bool,
    /// Pool nodes that get a trigger in the generator's step only.
    pub extra_hosts: usize,
    /// Whether they are drawn anew for each step.
    pub redraw_extra_hosts: bool,

    /// The weight of the attack loss L_t.
    pub alpha: f64,
    /// The form of L_t.
    pub target_loss: TargetLoss,
    /// The weight β of the neighbour contrast L_c.
    pub beta: f64,
    /// The weight γ of the probability suppression L_p.
    pub gamma: f64,
    /// The margin ε of L_p.
    pub margin: f64,
    /// The temperature τ of L_c.
    pub temperature: f64,
    /// What the embedding z is.
    pub embedding: Embedding,
    /// What L_c pulls a neighbour towards.
    pub positives: Positives,
    /// What L_c pushes it from.
    pub negatives: Negatives,
    /// Which neighbours L_p covers.
    pub suppress: Suppress,
    /// The weight of KL(untriggered ‖ triggered) over the neighbours' predictions.
    pub consistency: f64,
    /// The weight of DPGBA's enhancement loss.
    pub enhancement: f64,

    /// UGBA's similarity hinge.
    pub similarity: SimilarityConfig,
    /// DPGBA's detector.
    pub detector: DetectorConfig,
    /// The trigger generator.
    pub generator: GeneratorConfig,
    /// The attacker's stand-in for the victim.
    pub surrogate: SurrogateConfig,
    /// What only SBA reads.
    pub sba: SbaConfig,
    /// What only SPEAR reads.
    pub spear: SpearConfig,
}

impl Default for AttackConfig {
    fn default() -> Self {
        Self {
            name: "cdca".into(),
            target_class: ClassName::Number(0),
            budget: 40,
            size: 3,
            anchors: 1,
            features: FeatureMode::Free,
            norm_cap: 0.0,
            selection: Selection::Outlier,
            hosts_in_target_class: false,
            degree_weight: 1.0,
            benign_epochs: 200,
            benign_hidden: 32,
            rounds: 300,
            simultaneous: false,
            keep_best: false,
            extra_hosts: 0,
            redraw_extra_hosts: true,
            alpha: 1.0,
            target_loss: TargetLoss::Hosts,
            beta: 1.0,
            gamma: 0.5,
            margin: 0.1,
            temperature: 0.1,
            embedding: Embedding::Propagated,
            positives: Positives::Untriggered,
            negatives: Negatives::Flipped,
            suppress: Suppress::Clean,
            consistency: 0.0,
            enhancement: 0.0,
            similarity: SimilarityConfig::default(),
            detector: DetectorConfig::default(),
            generator: GeneratorConfig::default(),
            surrogate: SurrogateConfig::default(),
            sba: SbaConfig::default(),
            spear: SpearConfig::default(),
        }
    }
}

/// A class as the user's files name it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a class's name or number")]
pub enum ClassName {
    /// A class that goes by a number.
    Number(i64),
    /// A class that goes by a name.
    Name(String),
}

impl fmt::Display for ClassName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Name(name) => name.fmt(formatter),
        }
    }
}

/// Declares the enums of the config, which are written in kebab case.
macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }
    )*};
}

choices! {
    /// What trigger rows may look like.
    FeatureMode {
        /// Anything, as in all the baselines' code.
        Free,
        /// Like the data's own rows.
        Valid,
    }
    /// How hosts are chosen.
    Selection {
        /// CDCA's local outliers of low degree.
        Outlier,
        /// At random.
        Random,
        /// UGBA's nodes near the centres of clusters.
        Cluster,
        /// SPEAR's most uncertain nodes of each class.
        Entropy,
    }
    /// The form of the attack loss.
    TargetLoss {
        /// Mean cross-entropy over the hosts.
        Hosts,
        /// The mean also takes in the labelled nodes, as in GTA's, UGBA's and SPEAR's code.
        WithLabelled,
        /// Hosts that resist count for more, as in DPGBA.
        Weighted,
    }
    /// What the embedding z is.
    Embedding {
        /// The input of the last weight matrix, `Â H^(L-1)`.
        Propagated,
        /// The last hidden state, `H^(L-1)`.
        Hidden,
    }
    /// What the contrast pulls a neighbour towards.
    Positives {
        /// Its own embedding without triggers.
        Untriggered,
        /// The other clean neighbours.
        Neighbours,
    }
    /// What the contrast pushes a neighbour from.
    Negatives {
        /// Neighbours that the surrogate puts in the target class only because of the triggers.
        Flipped,
        /// Neighbours whose pseudo-label or present prediction is the target class.
        Predicted,
        /// Neighbours whose pseudo-label is the target class.
        Pseudo,
    }
    /// Which neighbours the suppression covers.
    Suppress {
        /// Those whose pseudo-label is not the target class.
        Clean,
        /// All of them.
        All,
    }
    /// How an edge's score is cut at 0.5.
    EdgeScore {
        /// After a sigmoid.
        Sigmoid,
        /// As it is, as in the baselines' code.
        Raw,
    }
    /// Where SBA's trigger rows come from.
    SbaRows {
        /// Copies of random real rows.
        Sample,
        /// A normal distribution fitted to each column.
        Gaussian,
    }
}

/// Declares the sub-tables of the config, each field with its default.
macro_rules! tables {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty = $default:expr,)* })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $($(#[$field_doc])* pub $field: $type,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    )*};
}

tables! {
    /// `[attack.similarity]`
    SimilarityConfig {
        /// The weight of the hinge.
        weight: f64 = 0.0,
        /// The cosine similarity below which a trigger edge is penalised.
        threshold: f64 = 0.5,
    }
    /// `[attack.detector]`
    DetectorConfig {
        /// The weight of the loss of being caught.
        weight: f64 = 0.0,
        /// The detector's steps in each round.
        steps: usize = 1,
        /// Its hidden width.
        hidden: usize = 32,
        /// Its learning rate.
        learning_rate: f64 = 0.01,
        /// A real row is representative if its reconstruction error is within this many deviations of the mean.
        radius: f64 = 1.0,
    }
    /// `[attack.generator]`
    GeneratorConfig {
        /// The latent width.
        hidden: usize = 128,
        /// Adam's learning rate.
        learning_rate: f64 = 0.002,
        /// The L2 penalty.
        weight_decay: f64 = 5e-4,
        /// What the row of the trigger node next to the host is multiplied by.
        anchor_scale: f64 = 0.4,
        /// Whether a trigger starts as a chain as long as the surrogate is deep, with all rows but the far end's scaled.
        chain: bool = false,
        /// How an edge's score is cut.
        edges: EdgeScore = EdgeScore::Sigmoid,
        /// What is added to each edge's score.
        edge_bias: f64 = 1.0,
    }
    /// `[attack.surrogate]`
    SurrogateConfig {
        /// Its layers.
        layers: usize = 2,
        /// Its hidden width.
        hidden: usize = 32,
        /// Adam's learning rate.
        learning_rate: f64 = 0.01,
        /// The L2 penalty.
        weight_decay: f64 = 5e-4,
    }
    /// `[attack.sba]`
    SbaConfig {
        /// Where the trigger's rows come from.
        rows: SbaRows = SbaRows::Sample,
        /// The chance of each edge inside the trigger.
        edge_probability: f64 = 0.5,
    }
    /// `[attack.spear]`
    SpearConfig {
        /// How many features of a host are overwritten, if it has that many.
        coordinates: usize = 30,
    }
}

impl AttackConfig {
    /// Checks every value against its rule.
    pub fn validate(&self) -> Result<(), SettingError> {
        let (detector, generator, surrogate) = (self.detector, self.generator, self.surrogate);
        for (key, value, range) in [
            ("budget", self.budget, 1..=u32::MAX as usize),
            ("size", self.size, 1..=64),
            ("anchors", self.anchors, 1..=64),
            ("benign_epochs", self.benign_epochs, 1..=1_000_000),
            ("benign_hidden", self.benign_hidden, 1..=65_536),
            ("rounds", self.rounds, 1..=1_000_000),
            ("detector.steps", detector.steps, 1..=10_000),
            ("detector.hidden", detector.hidden, 1..=65_536),
            ("generator.hidden", generator.hidden, 1..=65_536),
            ("surrogate.layers", surrogate.layers, 2..=64),
            ("surrogate.hidden", surrogate.hidden, 1..=65_536),
            ("spear.coordinates", self.spear.coordinates, 1..=u32::MAX as usize),
        ] {
            SettingError::within(&format!("attack.{key}"), value, range)?;
        }
        for (key, value) in [
            ("norm_cap", self.norm_cap),
            ("beta", self.beta),
            ("gamma", self.gamma),
            ("consistency", self.consistency),
            ("enhancement", self.enhancement),
            ("similarity.weight", self.similarity.weight),
            ("detector.weight", detector.weight),
            ("generator.weight_decay", generator.weight_decay),
            ("surrogate.weight_decay", surrogate.weight_decay),
        ] {
            SettingError::non_negative(&format!("attack.{key}"), value)?;
        }
        for (key, value) in [
            ("alpha", self.alpha),
            ("temperature", self.temperature),
            ("detector.learning_rate", detector.learning_rate),
            ("detector.radius", detector.radius),
            ("generator.anchor_scale", generator.anchor_scale),
            ("generator.learning_rate", generator.learning_rate),
            ("surrogate.learning_rate", surrogate.learning_rate),
        ] {
            SettingError::positive(&format!("attack.{key}"), value)?;
        }
        for (key, value, range) in [
            ("margin", self.margin, 0.0..=1.0),
            ("degree_weight", self.degree_weight, -1e3..=1e3),
            ("similarity.threshold", self.similarity.threshold, -1.0..=1.0),
            ("generator.edge_bias", generator.edge_bias, -1e3..=1e3),
            ("sba.edge_probability", self.sba.edge_probability, 0.0..=1.0),
        ] {
            SettingError::within(&format!("attack.{key}"), value, range)?;
        }
        let compatible = self.norm_cap == 0.0 || self.features == FeatureMode::Free;
        SettingError::check(compatible, "attack.norm_cap", "0 when attack.features is \"valid\"", self.norm_cap)
    }

    /// Whether any loss term reads the hosts' neighbours.
    pub(crate) fn protects_neighbours(&self) -> bool {
        self.beta > 0.0 || self.gamma > 0.0 || self.consistency > 0.0
    }
}
