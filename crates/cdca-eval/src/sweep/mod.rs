//! Many runs from one file. `docs/sweeps.md` describes the file.
//!
//! A [`Sweep`] is what a user wrote. A [`SweepPlan`] checks several of them and loads their data. Running it fills a
//! [`Store`](crate::store::Store) with the cells that it lacks.

mod file;
mod manifest;
mod plan;
mod schedule;
mod shard;
#[cfg(test)]
mod tests;
mod unread;

pub use self::file::{Point, Sweep, crossed};
pub use self::plan::{SweepPlan, load_unless_large};
pub use self::schedule::{Finished, Work};
pub use self::shard::Shard;
pub use crate::scheduler::Limits;
