//! The choice of vector instructions, and loops over rows that are too short for the compiler to vectorise well.

use std::sync::LazyLock;

use pulp::Arch;

/// The widest vectors that the CPU has. `CDCA_VECTOR_BITS` caps them, so that one machine can test each width.
static WIDEST: LazyLock<Arch> = LazyLock::new(|| {
    let cap = std::env::var("CDCA_VECTOR_BITS").ok().and_then(|bits| bits.parse::<u32>().ok());
    match cap {
        Some(..256) => Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        Some(..512) => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
        _ => Arch::new(),
    }
});

/// Runs `work` as compiled for those vectors. It must be `#[inline(always)]` to get them.
#[inline(always)]
pub(super) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    WIDEST.dispatch(work)
}

const LANES: usize = 8;

/// Without this the compiler would vectorise across the runs of a loop, with slow shuffles, and not along them.
#[inline(always)]
fn keep_runs_apart() {
    std::hint::black_box(());
}

/// Folds `values` in no fixed order but the same one on every CPU. `start` must leave a value as it is.
#[inline(always)]
fn reduce(values: &[f32], start: f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    let (runs, rest) = values.as_chunks::<LANES>();
    let of_rest = rest.iter().fold(start, |folded, &value| combine(folded, value));
    if runs.is_empty() {
        return of_rest;
    }
    let mut lanes = [start; LANES];
    for run in runs {
        lanes = std::array::from_fn(|lane| combine(lanes[lane], run[lane]));
        keep_runs_apart();
    }
    let half: [f32; 4] = std::array::from_fn(|lane| combine(lanes[lane], lanes[lane + 4]));
    combine(of_rest, combine(combine(half[0], half[2]), combine(half[1], half[3])))
}

#[inline(always)]
pub(super) fn sum(values: &[f32]) -> f32 {
    reduce(values, 0.0, |sum, value| sum + value)
}

#[inline(always)]
pub(super) fn largest(values: &[f32]) -> f32 {
    reduce(values, f32::MIN, |largest, value| if value > largest { value } else { largest })
}

/// Replaces each of `values` by `map` of it.
#[inline(always)]
pub(super) fn update(values: &mut [f32], map: impl Fn(f32) -> f32) {
    let (runs, rest) = values.as_chunks_mut::<LANES>();
    for run in runs {
        *run = std::array::from_fn(|lane| map(run[lane]));
        keep_runs_apart();
    }
    rest.iter_mut().for_each(|value| *value = map(*value));
}

/// `sums += factor × values`.
#[inline(always)]
pub(super) fn add_scaled(sums: &mut [f32], factor: f32, values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

#[inline(always)]
pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let rest: f32 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    if a.is_empty() {
        return rest;
    }
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..16 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    rest + sum(&sums)
}
