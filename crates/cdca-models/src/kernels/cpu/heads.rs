//! The sparse products of attention, in which each head, a run of columns, has values of its own.

use cdca_graph::Csr;

use super::vectors::dot;
use super::{MatrixView, for_rows};

/// Calls `$kernel::<HEADS, HEAD>` with the number of heads and their width as constants if they are usual ones, and
/// with zeros otherwise. Loops of a known length are several times faster.
macro_rules! by_shape {
    ($heads:expr, $width:expr, $kernel:ident($($argument:expr),*)) => {
        match ($heads, $width) {
            (8, 32) => $kernel::<8, 4>($($argument),*),
            (8, 64) => $kernel::<8, 8>($($argument),*),
            _ => $kernel::<0, 0>($($argument),*),
        }
    };
}

/// The product in which each head of `x` has a column of `weights` for the values of `pattern`. `out` must hold zeros.
pub(super) fn product(pattern: &Csr, weights: MatrixView<'_>, x: MatrixView<'_>, out: &mut [f32]) {
    fn kernel<const HEADS: usize, const HEAD: usize>(
        pattern: &Csr,
        weights: MatrixView<'_>,
        x: MatrixView<'_>,
        out: &mut [f32],
    ) {
        for_rows(
            out,
            x.width,
            weights.rows * x.width,
            #[inline(always)]
            |first, out| {
                let (heads, head) = if HEADS > 0 { (HEADS, HEAD) } else { (weights.width, x.width / weights.width) };
                let (weights, x) = (MatrixView { width: heads, ..weights }, MatrixView { width: heads * head, ..x });
                for (out, span) in out.chunks_exact_mut(x.width).zip(pattern.offsets()[first..].windows(2)) {
                    for entry in span[0] as usize..span[1] as usize {
                        add_by_heads(out, weights.row(entry), x.row(pattern.columns()[entry] as usize), head);
                    }
                }
            },
        );
    }
    by_shape!(weights.width, x.width, kernel(pattern, weights, x, out));
}

/// A function of its own, since that tells the compiler that the three slices do not overlap.
#[inline(always)]
fn add_by_heads(out: &mut [f32], weights: &[f32], source: &[f32], head: usize) {
    for (at, weight) in weights.iter().enumerate() {
        for lane in at * head..(at + 1) * head {
            out[lane] += weight * source[lane];
        }
    }
}

/// For each entry `(i, j)` of `pattern` and each head, the dot product of that head in `a[i]` and `b[j]`.
pub(super) fn dots(pattern: &Csr, a: MatrixView<'_>, b: MatrixView<'_>, heads: usize, out: &mut [f32]) {
    fn kernel<const HEADS: usize, const HEAD: usize>(
        pattern: &Csr,
        [a, b]: [MatrixView<'_>; 2],
        heads: usize,
        out: &mut [f32],
    ) {
        let offsets = pattern.offsets();
        for_rows(
            out,
            heads,
            pattern.columns().len() * a.width,
            #[inline(always)]
            |first, out| {
                let (heads, head) = if HEADS > 0 { (HEADS, HEAD) } else { (heads, a.width / heads) };
                let [a, b] = [MatrixView { width: heads * head, ..a }, MatrixView { width: heads * head, ..b }];
                let mut row = offsets.partition_point(|&offset| offset as usize <= first) - 1;
                for (entry, out) in (first..).zip(out.chunks_exact_mut(heads)) {
                    while offsets[row + 1] as usize <= entry {
                        row += 1;
                    }
                    dots_by_heads(out, a.row(row), b.row(pattern.columns()[entry] as usize), head);
                }
            },
        );
    }
    by_shape!(heads, a.width, kernel(pattern, [a, b], heads, out));
}

#[inline(always)]
fn dots_by_heads(out: &mut [f32], a: &[f32], b: &[f32], head: usize) {
    for (at, out) in out.iter_mut().enumerate() {
        *out = dot(&a[at * head..][..head], &b[at * head..][..head]);
    }
}
