//! A variant of CDCA with one more loss term, which keeps the trigger's rows small.

use cdca_attack::learning::{LossTerm, Reads, Step};
use cdca_attack::{AttackKind, methods};
use cdca_models::burn::tensor::Tensor;
use cdca_models::ops::row_dots;
use cdca_models::{Method, ModelError};
use serde::{Deserialize, Serialize};

pub fn kind() -> AttackKind {
    methods::cdca().with_term(SmallRows { quiet: 1.0 }).into_kind("cdca-quiet", "CDCA with small trigger rows")
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct SmallRows {
    /// `attack.quiet`: the weight of the term.
    quiet: f64,
}

impl Method for SmallRows {}

impl LossTerm for SmallRows {
    fn weight(&self) -> f64 {
        self.quiet
    }

    fn reads(&self) -> Reads {
        Reads { dense_rows: true, ..Reads::default() }
    }

    /// The mean squared norm of the trigger rows.
    fn loss(&self, step: &Step<'_>) -> Result<Option<Tensor<1>>, ModelError> {
        let rows = step.triggers.dense();
        Ok(Some(row_dots(rows.clone(), rows).mean()))
    }
}
