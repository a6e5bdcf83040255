//! The bounded vote as a defense, an extension of this project's. The victim is trained as usual, but only to teach.
//! [`cdca_models::vote`] has the model that then predicts, and its certificate.

use std::sync::Arc;

use cdca_graph::TrainingSet;
use cdca_models::vote::VoteRecipe;
use cdca_models::{Classifier, Context, Loss, Method, ModelError, Needs, Source, Trainer, Victim, Workload};

use crate::{Defense, DefenseKind, Plan};

pub(crate) fn kind() -> DefenseKind {
    let about = "Caps what any one neighbour can say, with a certificate for triggers of any size";
    DefenseKind::new("bounded", about, VoteRecipe::default()).sourced(Source::Extension)
}

impl Defense for VoteRecipe {
    fn apply(&self, plan: &mut Plan, _: &Trainer, _: &Context) -> Result<(), ModelError> {
        plan.victim = Arc::new(TaughtVote { teacher: plan.victim.clone(), recipe: *self });
        Ok(())
    }

    fn needs(&self, workload: &Workload) -> Needs {
        Self::needs(self, workload)
    }
}

/// Trains a victim, and hands back the vote that it has taught.
#[derive(Debug)]
struct TaughtVote {
    teacher: Arc<dyn Victim>,
    recipe: VoteRecipe,
}

impl Method for TaughtVote {}

impl Victim for TaughtVote {
    fn layers(&self) -> usize {
        2
    }

    fn train(&self, set: &TrainingSet, loss: Loss<'_>, context: &Context) -> Result<Arc<dyn Classifier>, ModelError> {
        let teacher = self.teacher.train(set, loss, context)?;
        let vote = self.recipe.fit(&*teacher, set, loss, &context.stage("the vote's student"))?;
        tracing::debug!("the bounded vote has a cap of {}", vote.say.cap);
        Ok(Arc::new(vote))
    }

    fn without_early_stopping(&self) -> Option<Arc<dyn Victim>> {
        Some(Arc::new(Self { teacher: self.teacher.without_early_stopping()?, recipe: self.recipe }))
    }

    fn trainer(&self) -> Result<Trainer, ModelError> {
        self.teacher.trainer()
    }
}
