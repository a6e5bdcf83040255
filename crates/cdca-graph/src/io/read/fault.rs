use std::io;
use std::path::Path;

use crate::memory::OutOfMemory;
use crate::{GraphError, LoadError};

/// What a parser found wrong, before it is known in which file.
#[derive(Debug)]
pub(crate) enum Fault {
    Invalid { line: Option<u64>, problem: String },
    Io(io::Error),
    Memory(OutOfMemory),
}

/// A [`Fault`] with a formatted message.
macro_rules! fault {
    ($($message:tt)+) => { $crate::io::read::Fault::Invalid { line: None, problem: format!($($message)+) } };
}

/// Returns a [`Fault`] unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::io::read::fault!($($message)+));
        }
    };
}

pub(crate) use {ensure, fault};

impl Fault {
    pub fn at_line(self, line: u64) -> Self {
        match self {
            Self::Invalid { line: None, problem } => Self::Invalid { line: Some(line), problem },
            other => other,
        }
    }

    /// Names the part of the file that is at fault.
    pub fn within(self, part: &str) -> Self {
        match self {
            Self::Invalid { line, problem } => Self::Invalid { line, problem: format!("{part} {problem}") },
            other => other,
        }
    }

    /// Adds to the end of the message.
    pub fn followed_by(self, advice: &str) -> Self {
        match self {
            Self::Invalid { line, problem } => Self::Invalid { line, problem: problem + advice },
            other => other,
        }
    }

    pub fn in_file(self, path: &Path) -> LoadError {
        let path = path.to_owned();
        match self {
            Self::Invalid { line, problem } => LoadError::Invalid { path, line, problem },
            Self::Io(cause) => LoadError::Unreadable { path, cause },
            Self::Memory(cause) => LoadError::Memory { path, cause },
        }
    }
}

/// Runs a parser on `path`, and blames that file for what goes wrong.
pub(crate) fn parse_file<T>(path: &Path, parse: impl FnOnce(&Path) -> Result<T, Fault>) -> Result<T, LoadError> {
    parse(path).map_err(|fault| fault.in_file(path))
}

/// A value from a file as a message shows it: quoted, escaped and short.
pub(crate) fn shown(value: &str) -> String {
    value.char_indices().nth(40).map_or_else(|| format!("{value:?}"), |(end, _)| format!("{:?}…", &value[..end]))
}

/// The first few of `items` with commas between them, or `None` if there are none.
pub(crate) fn listed(items: impl IntoIterator<Item: ToString>) -> Option<String> {
    let mut items = items.into_iter();
    let first = Vec::from_iter(items.by_ref().take(10).map(|item| item.to_string())).join(", ");
    match items.count() {
        0 => Some(first).filter(|list| !list.is_empty()),
        more => Some(format!("{first} and {more} more")),
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
        match error.kind() {
            UnexpectedEof => fault!("ends too early: the file is truncated"),
            InvalidData | InvalidInput => fault!("is damaged: {error}"),
            _ => Self::Io(error),
        }
    }
}

impl From<OutOfMemory> for Fault {
    fn from(error: OutOfMemory) -> Self {
        Self::Memory(error)
    }
}

impl From<GraphError> for Fault {
    fn from(error: GraphError) -> Self {
        fault!("{error}")
    }
}
