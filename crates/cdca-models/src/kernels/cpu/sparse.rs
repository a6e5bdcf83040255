//! Products with a sparse matrix.
#![allow(unsafe_code)]

use cdca_graph::Csr;

use rayon::prelude::*;

use super::dense::add_rows;
use super::{View, for_rows, vectorised};

/// What starting a row costs, in entries.
const ROW_COST: usize = 2;
/// The values of a dense operand that stay in a core's own cache.
const CACHED_VALUES: usize = 1 << 15;
/// The fewest entries that a piece of a row should have.
const SHORTEST_PIECE: usize = 64;

/// `out = matrix · x`, with `values` in place of the matrix's own. `out` must hold zeros.
pub(super) fn product(matrix: &Csr, values: &[f32], x: View<'_>, out: &mut [f32]) {
    assert!(matrix.width() == x.rows && x.values.len() == x.rows * x.width && values.len() == matrix.values().len());
    let product = Product { offsets: matrix.offsets(), columns: matrix.columns(), values, x };
    // In a weight gradient every row runs through all of a large `x`. The same piece of every row reads about the
    // same rows of `x`, which then stay in the cache.
    let pieces = (x.values.len() / CACHED_VALUES).min(values.len() / (SHORTEST_PIECE * matrix.rows()).max(1));
    if pieces > 1 {
        let mut partial = vec![0.0; pieces * out.len()];
        partial.par_chunks_mut(out.len()).enumerate().for_each(|(piece, out)| {
            let cut = |start: usize, end: usize| [piece, piece + 1].map(|at| start + (end - start) * at / pieces);
            vectorised(
                #[inline(always)]
                || product.rows(0, cut, out),
            );
        });
        return add_rows(&partial, out);
    }
    for_rows(
        out,
        x.width,
        (values.len() + ROW_COST * matrix.rows()) * x.width.max(8),
        #[inline(always)]
        |first, out| product.rows(first, |start, end| [start, end], out),
    );
}

#[derive(Clone, Copy)]
struct Product<'a> {
    offsets: &'a [u32],
    columns: &'a [u32],
    values: &'a [f32],
    x: View<'a>,
}

impl Product<'_> {
    /// Writes the rows from `first` on. `cut` picks the entries to sum from where a row starts and ends.
    #[inline(always)]
    fn rows(self, first: usize, cut: impl Fn(usize, usize) -> [usize; 2] + Copy, out: &mut [f32]) {
        let mut column = 0;
        // A tile of fixed width keeps its sums in registers.
        macro_rules! tiles {
            ($($width:literal)*) => {$(
                while self.x.width - column >= $width {
                    self.tile::<$width>(first, cut, column, out);
                    column += $width;
                }
            )*};
        }
        tiles!(64 40 32 16 8 7 6 5 4 3 2 1);
    }

    /// The same for the columns `column..column + WIDTH`.
    #[inline(always)]
    fn tile<const WIDTH: usize>(
        self,
        first: usize,
        cut: impl Fn(usize, usize) -> [usize; 2],
        column: usize,
        out: &mut [f32],
    ) {
        let x = self.x;
        for (out, &[start, end]) in out.chunks_exact_mut(x.width).zip(self.offsets[first..].array_windows()) {
            let [start, end] = cut(start as usize, end as usize);
            let mut sums = [0.0; WIDTH];
            for (&row, &value) in self.columns[start..end].iter().zip(&self.values[start..end]) {
                // SAFETY: a `Csr` holds only columns below its width, which `product` checked to be `x.rows`, and
                // `rows` calls this with `column + WIDTH <= x.width`.
                let source = unsafe { &*x.values.as_ptr().add(row as usize * x.width + column).cast::<[f32; WIDTH]>() };
                for lane in 0..WIDTH {
                    sums[lane] += value * source[lane];
                }
            }
            out[column..column + WIDTH].copy_from_slice(&sums);
        }
    }
}

/// Calls `$kernel::<HEAD>` with the width of a head as a constant if it is a usual one, and with 0 otherwise.
macro_rules! by_head_width {
    ($width:expr, $kernel:ident($($argument:expr),*)) => {
        match $width {
            4 => $kernel::<4>($($argument),*),
            8 => $kernel::<8>($($argument),*),
            _ => $kernel::<0>($($argument),*),
        }
    };
}

/// The product in which each head, a run of columns of `x`, has a column of `weights` for its values.
pub(super) fn product_by_heads(pattern: &Csr, weights: View<'_>, x: View<'_>, out: &mut [f32]) {
    fn kernel<const HEAD: usize>(pattern: &Csr, weights: View<'_>, x: View<'_>, out: &mut [f32]) {
        for_rows(
            out,
            x.width,
            weights.rows * x.width,
            #[inline(always)]
            |first, out| {
                let head = if HEAD > 0 { HEAD } else { x.width / weights.width };
                for (out, span) in out.chunks_exact_mut(x.width).zip(pattern.offsets()[first..].windows(2)) {
                    for entry in span[0] as usize..span[1] as usize {
                        let source = x.row(pattern.columns()[entry] as usize).chunks_exact(head);
                        for ((out, source), weight) in out.chunks_exact_mut(head).zip(source).zip(weights.row(entry)) {
                            out.iter_mut().zip(source).for_each(|(out, source)| *out += weight * source);
                        }
                    }
                }
            },
        );
    }
    by_head_width!(x.width / weights.width, kernel(pattern, weights, x, out));
}

/// For each entry `(i, j)` of `pattern` and each head, the dot product of that head in `a[i]` and `b[j]`.
pub(super) fn dots(pattern: &Csr, a: View<'_>, b: View<'_>, heads: usize, out: &mut [f32]) {
    fn kernel<const HEAD: usize>(pattern: &Csr, a: View<'_>, b: View<'_>, heads: usize, out: &mut [f32]) {
        let offsets = pattern.offsets();
        for_rows(
            out,
            heads,
            pattern.columns().len() * a.width,
            #[inline(always)]
            |first, out| {
                let head = if HEAD > 0 { HEAD } else { a.width / heads };
                let mut row = offsets.partition_point(|&offset| offset as usize <= first) - 1;
                for (entry, out) in (first..).zip(out.chunks_exact_mut(heads)) {
                    while offsets[row + 1] as usize <= entry {
                        row += 1;
                    }
                    let pairs =
                        a.row(row).chunks_exact(head).zip(b.row(pattern.columns()[entry] as usize).chunks_exact(head));
                    for (out, (a, b)) in out.iter_mut().zip(pairs) {
                        *out = dot(a, b);
                    }
                }
            },
        );
    }
    by_head_width!(a.width / heads, kernel(pattern, a, b, heads, out));
}

#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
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
    rest + sums.iter().sum::<f32>()
}
