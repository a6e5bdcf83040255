#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};

const CACHE_LINE: usize = 64;
/// Smaller blocks hold no tensor that takes any time.
const SMALLEST_ALIGNED: usize = 1024;

/// A global allocator that starts each large block of the allocator `A` on a cache line.
///
/// Burn's tensors are plain vectors, which may start anywhere. A row of 32 values then lies on three lines instead of
/// two, and a sparse product takes half as long again.
#[derive(Debug, Clone, Copy)]
pub struct CacheAligned<A>(pub A);

fn aligned(layout: Layout) -> Layout {
    if layout.size() < SMALLEST_ALIGNED { layout } else { layout.align_to(CACHE_LINE).unwrap_or(layout) }
}

// SAFETY: `A` always sees a block with the layout `aligned(layout)`, which has the same size and is at least as
// strictly aligned.
unsafe impl<A: GlobalAlloc> GlobalAlloc for CacheAligned<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { self.0.alloc(aligned(layout)) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { self.0.alloc_zeroed(aligned(layout)) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { self.0.dealloc(block, aligned(layout)) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller promises that `new_size` is valid with this alignment, and that it owns `block`.
        // `realloc` keeps a block's alignment, so a block whose alignment changes is moved here instead.
        unsafe {
            let [old, new] = [layout, Layout::from_size_align_unchecked(new_size, layout.align())].map(aligned);
            if old.align() == new.align() {
                return self.0.realloc(block, old, new_size);
            }
            let moved = self.0.alloc(new);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, old.size().min(new_size));
                self.0.dealloc(block, old);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[global_allocator]
    static ALLOCATOR: CacheAligned<std::alloc::System> = CacheAligned(std::alloc::System);

    #[test]
    fn a_vector_keeps_its_values_and_is_aligned_while_it_is_large() {
        let mut values = Vec::new();
        for length in [3, 255, 256, 5000, 300, 40, 70_000u32] {
            values.truncate(length as usize);
            values.extend(values.len() as u32..length);
            values.shrink_to_fit();
            assert!(values.iter().copied().eq(0..length));
            assert!(length < 256 || values.as_ptr().addr().is_multiple_of(CACHE_LINE), "{length} values");
        }
    }
}
