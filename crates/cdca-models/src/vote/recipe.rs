use cdca_graph::{GraphError, Matrix, TrainingSet};
use serde::{Deserialize, Serialize};

use super::{BoundedVote, Say, Student, StudentConfig, Vote};
use crate::ops::{download, gather, upload};
use crate::{Classifier, Context, LabelLoss, Loss, Method, ModelError, Needs, SettingError, Workload};

/// The caps that [`Cap::Fitted`] chooses among.
const CANDIDATE_CAPS: [f32; 7] = [0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0];

/// How a [`BoundedVote`] is made from a teacher.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct VoteRecipe {
    /// The most that one neighbour can add to a class's score.
    pub cap: Cap,
    /// What a node's own scores count for at that node. Near 0, whoever rewrites its features gains little.
    pub own_weight: f64,
    /// The student.
    #[serde(flatten)]
    pub student: StudentConfig,
}

impl Default for VoteRecipe {
    fn default() -> Self {
        Self { cap: Cap::Fitted, own_weight: 1.0, student: StudentConfig::default() }
    }
}

/// The cap λ of a [`Vote`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", expecting = "expected \"fitted\" or a number")]
pub enum Cap {
    /// The smallest that keeps the teacher's validation accuracy, or else the one that comes closest.
    Fitted,
    /// This value.
    #[serde(untagged)]
    Given(f64),
}

impl Cap {
    /// Beyond this, one edge outweighs almost any node's own features.
    pub const LARGEST: f64 = 8.0;
}

impl Method for VoteRecipe {
    fn check(&self) -> Result<(), SettingError> {
        if let Cap::Given(cap) = self.cap {
            SettingError::within("cap", cap, 0.0..=Cap::LARGEST)?;
        }
        SettingError::within("own_weight", self.own_weight, 0.0..=1.0)?;
        // A fitted cap would shrink until the node's own scores decide again.
        let is_consistent = self.own_weight == 1.0 || self.cap != Cap::Fitted;
        SettingError::check(is_consistent, "cap", "a number when own_weight is below 1", "fitted")?;
        self.student.check()
    }
}

impl VoteRecipe {
    /// Distils `teacher`, which was trained on `set` down `loss`, and chooses the cap.
    pub fn fit(
        &self,
        teacher: &dyn Classifier,
        set: &TrainingSet,
        loss: Loss<'_>,
        context: &Context,
    ) -> Result<BoundedVote, ModelError> {
        self.check()?;
        let teacher_logits = teacher.scores(&set.graph)?;
        GraphError::expect_count("rows of scores from the teacher", set.graph.nodes(), teacher_logits.rows())?;
        GraphError::expect_count("scores from the teacher for a node", set.classes, teacher_logits.width())?;
        let student = Student::distil(&self.student, set, &teacher_logits.argmax(), loss, context)?;
        let own_weight = self.own_weight as f32;
        let cap = match self.cap {
            Cap::Given(cap) => cap as f32,
            Cap::Fitted => fitted_cap(&student, own_weight, teacher_logits, set)?,
        };
        Ok(BoundedVote { student, say: Say { cap, own_weight } })
    }

    /// What it takes once the teacher is trained.
    pub fn needs(&self, workload: &Workload) -> Needs {
        workload.network(2, self.student.hidden) + Needs::tensors(workload.nodes * workload.classes, 4.0)
    }
}

fn fitted_cap(
    student: &Student,
    own_weight: f32,
    teacher_logits: Matrix,
    set: &TrainingSet,
) -> Result<f32, ModelError> {
    let (device, nodes) = (student.device(), &set.validation.nodes);
    SettingError::check(!nodes.is_empty(), "the number of validation nodes", "at least 1", 0)?;
    let truth = LabelLoss::new(&set.validation, set.balanced, &device);
    let hits = |logits| download(truth.hits(logits)).map(|count| count.values()[0]);
    let wanted = hits(gather(upload(teacher_logits, &device), nodes.iter().copied()))?;

    let vote = Vote::new(set.graph.adjacency(), nodes);
    let own_scores = upload(student.scores(set.graph.features())?, &device);
    let (mut best_cap, mut most_hits) = (0.0, f32::MIN);
    for cap in CANDIDATE_CAPS {
        let reached = hits(vote.beliefs(own_scores.clone(), Say { cap, own_weight }))?;
        if reached > most_hits {
            (best_cap, most_hits) = (cap, reached);
        }
        if reached >= wanted {
            break;
        }
    }
    Ok(best_cap)
}
