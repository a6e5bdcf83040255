use cdca_attack::AttackError;
use cdca_graph::memory::OutOfMemory;
use cdca_graph::{GraphError, LoadError, nearest_name};
use cdca_models::{ModelError, SettingError};

use crate::referee::Foul;

/// Why an experiment could not be set up or run. Each message is complete without its source.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum EvalError {
    #[error("unknown {what} `{name}`; did you mean `{nearest}`?")]
    Unknown { what: &'static str, name: String, nearest: String },
    #[error("{key} is changed, but nothing that runs reads it: it belongs to {owner}")]
    Unread { key: String, owner: String },
    #[error("the attack {attack} breaks the rules {when}: {foul}")]
    Foul { attack: String, when: &'static str, foul: Foul },
    #[error("{0}")]
    Syntax(String),
    #[error("attack.target_class is {name}, but {problem}; the classes with nodes are {known}")]
    TargetClass { name: String, problem: &'static str, known: String },
    #[error(
        "the largest tensor of this run takes {} MB, but the GPU's buffers hold {} MB: use a smaller model or `--backend cpu`",
        .needed / 1_000_000, .limit / 1_000_000
    )]
    GpuBuffer { needed: u64, limit: u64 },
    #[error("cannot start a thread: {0}")]
    Threads(String),
    #[error("in the sweep `{name}`: {error}")]
    InSweep { name: String, error: Box<EvalError> },
    #[error(transparent)]
    Shared(std::sync::Arc<EvalError>),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Memory(#[from] OutOfMemory),
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Graph(#[from] GraphError),
    #[error(transparent)]
    Setting(#[from] SettingError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Attack(#[from] AttackError),
}

impl EvalError {
    /// Whether the user's files or settings are the cause (exit code 2), and not anything else (exit code 1).
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Unknown { .. }
            | Self::Unread { .. }
            | Self::Syntax(_)
            | Self::TargetClass { .. }
            | Self::Graph(_)
            | Self::Setting(_) => true,
            Self::Foul { .. } | Self::GpuBuffer { .. } | Self::Memory(_) | Self::Threads(_) | Self::Io(_) => false,
            Self::InSweep { error, .. } => error.is_bad_input(),
            Self::Shared(error) => error.is_bad_input(),
            Self::Load(error) => error.is_bad_input(),
            Self::Model(error) => error.is_bad_input(),
            Self::Attack(error) => error.is_bad_input(),
        }
    }

    /// The error for a file whose contents cannot be used.
    pub(crate) fn invalid(path: &std::path::Path, problem: impl ToString) -> Self {
        LoadError::Invalid { path: path.into(), line: None, problem: problem.to_string() }.into()
    }

    /// The error for a `name` that is not among the `known` ones.
    pub(crate) fn unknown<'a>(what: &'static str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Self::Unknown { what, name: name.into(), nearest: nearest_name(name, known).unwrap_or_default().into() }
    }
}
