//! Stopping work from another thread, for a host such as an interpreter that must outlive Ctrl-C.

use std::any::Any;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A flag that ends the work which checks it. A clone shares the flag.
///
/// Check it in a [`Progress`](cdca_models::Progress), which every training loop calls between two steps. The work
/// ends by unwinding, so no method has to know of it, and nothing half trained is stored, not even as a failure.
#[derive(Debug, Clone, Default)]
pub struct Cancellation(Arc<AtomicBool>);

struct Cancelled;

impl Cancellation {
    /// Raises the flag.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Unwinds if the flag is raised.
    pub fn check(&self) {
        if self.0.load(Ordering::Relaxed) {
            Self::unwind();
        }
    }

    /// Ends the work on this thread as cancelled. Unlike a panic, it prints nothing.
    pub fn unwind() -> ! {
        resume_unwind(Box::new(Cancelled))
    }

    /// Whether a caught `payload` comes from a cancellation, and not from a panic.
    pub fn caused(payload: &(dyn Any + Send)) -> bool {
        payload.is::<Cancelled>()
    }
}
