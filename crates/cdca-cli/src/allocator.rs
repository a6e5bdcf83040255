//! Every epoch frees and takes the same large buffers, so the allocator should keep their pages.

use cdca_models::CacheAligned;
use mimalloc::{MiMalloc, option_set, sys};

/// The type of [`ALLOCATOR`].
pub type Allocator = CacheAligned<MiMalloc>;

/// The global allocator under which the kernels are fastest.
pub const ALLOCATOR: Allocator = CacheAligned(MiMalloc);

/// The bytes from which a run's epochs take buffers past 32 MB.
const LARGE_RUN: u64 = 2 << 30;

/// mimalloc gives such buffers back to the system at once, and a large run would spend a fifth of its time on having
/// them zeroed again. A smaller run gains nothing from keeping them, and would peak higher.
pub fn prepare_for(memory_needed: u64) {
    if memory_needed > LARGE_RUN {
        option_set(sys::mi_option_arena_purge_immediate_size, i32::MAX.into());
        option_set(sys::mi_option_purge_delay, 10_000);
    }
}
