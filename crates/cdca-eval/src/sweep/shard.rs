use std::str::FromStr;

use cdca_graph::Seed;

/// One of several parts of a sweep, written `I/N`. Parts count from 1 or from 0: `N/N` is `0/N`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// The only part.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// Whether the cells of this data set and seed are this shard's.
    ///
    /// A data set's seeds are dealt out in turn, from a shard that its name's hash picks. So machines agree whatever data
    /// and results they have, and more seeds or data sets move no cell.
    pub(super) fn takes(self, dataset: &str, seed: u64) -> bool {
        let turn = u128::from(Seed(0).stream(dataset).0) + u128::from(seed);
        turn % self.count as u128 == self.index as u128
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/').map(|(index, count)| (index.parse::<usize>(), count.parse())) {
            Some((Ok(index), Ok(count))) if count > 0 && index <= count => Ok(Self { index: index % count, count }),
            _ => Err("a shard is I/N with I at most N, such as 2/8"),
        }
    }
}
