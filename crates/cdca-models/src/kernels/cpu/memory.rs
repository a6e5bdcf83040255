//! Two ways to wait less for memory.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

/// The `count` values that `fill` writes. Zeroing them first would cost a tenth of a run.
///
/// # Safety
/// `fill` must write every value.
pub(super) unsafe fn written(count: usize, fill: impl FnOnce(&mut [MaybeUninit<f32>])) -> Vec<f32> {
    let mut values = Vec::with_capacity(count);
    fill(&mut values.spare_capacity_mut()[..count]);
    // SAFETY: the caller promises that they are initialised now.
    unsafe { values.set_len(count) };
    values
}

/// Asks for what `pointer` points at to be cached. Stable Rust has that hint for x86 alone.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(super) fn prefetch<T>(pointer: *const T) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..size_of::<T>().div_ceil(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 CPU has the instruction, and it faults on no address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(pointer.cast::<i8>().wrapping_add(64 * line)) };
    }
}
