use cdca_models::{Context, Method, ModelError, Source, Trainer};
use serde::{Deserialize, Serialize};

use crate::{
    Defense, DefenseKind, Plan, abl, agnncert, bounded, gnnguard, guard, losplit, outliers, prune, range, rigbd, scrub,
};

/// The built-in defenses.
pub fn defenses() -> Vec<DefenseKind> {
    vec![
        DefenseKind::new("none", "No defense", Undefended).sourced(Source::Control),
        prune::kind(),
        prune::isolating_kind(),
        outliers::dominant::kind(),
        outliers::mlp::kind(),
        range::kind(),
        rigbd::kind(),
        losplit::kind(),
        agnncert::kind(),
        abl::kind(),
        outliers::cogbd::kind(),
        gnnguard::kind(),
        guard::kind(),
        bounded::kind(),
        scrub::kind(),
    ]
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Undefended;

impl Method for Undefended {}

impl Defense for Undefended {
    fn apply(&self, _: &mut Plan, _: &Trainer, _: &Context) -> Result<(), ModelError> {
        Ok(())
    }
}
