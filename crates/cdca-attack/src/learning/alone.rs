//! The loop of an attack whose surrogate is already trained, and stays as it is.

use cdca_models::{Adam, Context, ModelError};

use super::{Generator, LearnedTrigger, LossTerm, Problem, Reads, Step, StepInputs, weighted_sum};

/// Takes `rounds` steps of `adam` down the weighted sum of `terms`, with triggers on the problem's hosts.
pub fn train_alone<G: Generator>(
    rounds: usize,
    problem: &Problem<'_>,
    start: LearnedTrigger<G>,
    mut adam: Adam,
    terms: &[Box<dyn LossTerm>],
    context: &Context,
) -> Result<LearnedTrigger<G>, ModelError> {
    let LearnedTrigger { mut generator, surrogate } = start;
    let reads = Reads::of(terms.iter().map(Box::as_ref));
    let inputs = StepInputs::new(problem, problem.hosts, reads, &generator, &surrogate);
    for _ in context.steps(rounds) {
        let tracked = generator.tracked();
        if let Some(loss) = weighted_sum(terms, &Step::new(problem, &inputs, &tracked, &surrogate))? {
            adam.descend(&mut generator, tracked, loss)?;
        }
    }
    adam.check()?;
    Ok(LearnedTrigger { generator, surrogate })
}
