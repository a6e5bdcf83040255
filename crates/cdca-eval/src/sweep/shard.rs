use std::str::FromStr;

/// One of several parts of a sweep, written `I/N`. Parts count from 1 or from 0: `N/N` is `0/N`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// The only part.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// Whether the trial at `position` is this shard's. They are dealt out in turn.
    pub(super) fn takes(self, position: usize) -> bool {
        (position + 1) % self.count == self.index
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
