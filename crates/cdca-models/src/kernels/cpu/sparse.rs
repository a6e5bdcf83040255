//! Products with a sparse matrix.
#![allow(unsafe_code)]

use cdca_graph::Csr;

use super::{View, for_rows};

/// What starting a row costs, in entries.
const ROW_COST: usize = 2;

/// `out = matrix · x`, with `values` in place of the matrix's own.
pub(super) fn product(matrix: &Csr, values: &[f32], x: View<'_>, out: &mut [f32]) {
    assert!(matrix.width() == x.rows && x.values.len() == x.rows * x.width && values.len() == matrix.values().len());
    let cost = (values.len() + ROW_COST * matrix.rows()) * x.width.max(8);
    for_rows(
        out,
        x.width,
        cost,
        #[inline(always)]
        |first, out| {
            let offsets = &matrix.offsets()[first..];
            let mut column = 0;
            // A tile of fixed width keeps its sums in registers.
            macro_rules! tiles {
                ($($width:literal)*) => {$(
                    while x.width - column >= $width {
                        tile::<$width>(offsets, matrix.columns(), values, x, column, out);
                        column += $width;
                    }
                )*};
            }
            tiles!(64 32 16 8 7 6 5 4 3 2 1);
        },
    );
}

/// Columns `column..column + WIDTH` of the rows in `out`.
#[inline(always)]
fn tile<const WIDTH: usize>(
    offsets: &[u32],
    columns: &[u32],
    values: &[f32],
    x: View<'_>,
    column: usize,
    out: &mut [f32],
) {
    for (out, span) in out.chunks_exact_mut(x.width).zip(offsets.windows(2)) {
        let span = span[0] as usize..span[1] as usize;
        let mut sums = [0.0; WIDTH];
        for (&row, &value) in columns[span.clone()].iter().zip(&values[span]) {
            // SAFETY: a `Csr` holds only columns below its width, which `product` checked to be `x.rows`, and it
            // calls this with `column + WIDTH <= x.width`. A bounds check here costs a fifth of the time.
            let source = unsafe { &*x.values.as_ptr().add(row as usize * x.width + column).cast::<[f32; WIDTH]>() };
            for lane in 0..WIDTH {
                sums[lane] += value * source[lane];
            }
        }
        out[column..column + WIDTH].copy_from_slice(&sums);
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
