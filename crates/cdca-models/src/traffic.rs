use std::sync::atomic::{AtomicU64, Ordering};

/// What this process has asked of its devices so far. A GPU stands still during each upload and read-back, so a
/// training loop should make next to none.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Traffic {
    /// The matrices that [`crate::ops`] has copied to a device. Sparse ones count on a GPU only.
    pub uploads: u64,
    /// The calls of [`crate::ops::download`].
    pub read_backs: u64,
    /// The kernels that a GPU was given, Burn's own included.
    pub dispatches: u64,
}

#[derive(Debug)]
pub(crate) struct Counter(AtomicU64);

pub(crate) static UPLOADS: Counter = Counter(AtomicU64::new(0));
pub(crate) static READ_BACKS: Counter = Counter(AtomicU64::new(0));
pub(crate) static DISPATCHES: Counter = Counter(AtomicU64::new(0));

impl Counter {
    pub fn count(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

impl Traffic {
    /// The present counts.
    pub fn so_far() -> Self {
        let [uploads, read_backs, dispatches] =
            [&UPLOADS, &READ_BACKS, &DISPATCHES].map(|counter| counter.0.load(Ordering::Relaxed));
        Self { uploads, read_backs, dispatches }
    }
}
