use rand::SeedableRng;
use sha2::{Digest, Sha256};

/// The generator behind every random draw. Its output is the same on every platform.
pub type Rng = rand::rngs::Xoshiro256PlusPlus;

/// A point in a tree of named random streams.
///
/// Each consumer takes a stream of its own, so a draw never depends on what was drawn elsewhere, or in which order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Seed(pub u64);

impl Seed {
    /// The stream called `name` below this one.
    pub fn stream(self, name: &str) -> Self {
        let hash = Sha256::new().chain_update(self.0.to_le_bytes()).chain_update(name).finalize();
        Self(u64::from_le_bytes(std::array::from_fn(|at| hash[at])))
    }

    /// A generator at the start of this stream.
    pub fn rng(self) -> Rng {
        Rng::seed_from_u64(self.0)
    }
}
