//! Cross-entropy, attention over dense keys, and the softmax over the entries of each row of a sparse pattern.
//!
//! Rows are short, so each kernel takes its exponentials in one flat pass that vectorises.

use cdca_graph::Csr;

use super::vectors::{largest, sum, update, vectorised};
use super::{MatrixView, dense, for_rows};
use crate::kernels::LOG_OF_NOTHING;
use crate::ops::Transposed;

/// What one exponential costs, in multiply-adds.
const EXP_COST: usize = 16;

/// `e^x` for `x` up to 88, with a relative error under 1e-6. Unlike `f32::exp` it vectorises, and it never returns
/// a denormal: results under 1e-26 are zero.
#[inline(always)]
pub(super) fn exp(x: f32) -> f32 {
    // Adding 1.5 · 2^23 rounds to a whole number and leaves it in the low bits.
    const ROUND: f32 = 12_582_912.0;
    const LN_2: [f32; 2] = [0.693_359_4, -2.121_944_4e-4];
    let rounded = x * std::f32::consts::LOG2_E + ROUND;
    let power = rounded - ROUND;
    let r = x - power * LN_2[0] - power * LN_2[1];
    let series =
        1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0))))));
    let scale = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    if x < -60.0 { 0.0 } else { series * scale }
}

#[inline(always)]
fn exp_all(values: &mut [f32]) {
    for value in values {
        *value = exp(*value);
    }
}

pub(super) fn cross_entropy(logits: MatrixView<'_>, classes: &[f32], out: &mut [f32]) {
    for_rows(
        out,
        1,
        logits.values.len() * EXP_COST,
        #[inline(always)]
        |first, out| {
            let mut shifted = logits.values[first * logits.width..][..out.len() * logits.width].to_vec();
            for ((row, out), &class) in shifted.chunks_exact_mut(logits.width).zip(&mut *out).zip(&classes[first..]) {
                let largest = largest(row);
                update(row, |logit| logit - largest);
                *out = -row[class as usize];
            }
            exp_all(&mut shifted);
            for (row, out) in shifted.chunks_exact(logits.width).zip(out) {
                *out += sum(row).ln();
            }
        },
    );
}

pub(super) fn cross_entropy_backward(logits: MatrixView<'_>, [grad, classes, losses]: [&[f32]; 3]) -> Vec<f32> {
    let mut slopes = logits.values.to_vec();
    for_rows(
        &mut slopes,
        logits.width,
        logits.values.len() * EXP_COST,
        #[inline(always)]
        |first, out| {
            for (row, out) in (first..).zip(out.chunks_exact_mut(logits.width)) {
                let (at_class, loss) = (out[classes[row] as usize], losses[row]);
                update(out, |logit| logit - at_class - loss);
            }
            exp_all(out);
            for (row, out) in (first..).zip(out.chunks_exact_mut(logits.width)) {
                let (class, grad) = (classes[row] as usize, grad[row]);
                let at_class = (out[class] - 1.0) * grad;
                update(out, |probability| probability * grad);
                out[class] = at_class;
            }
        },
    );
    slopes
}

/// The log-sums and the means of [`Backward::attend`](crate::kernels::Backward::attend).
pub(super) fn attend(queries: MatrixView<'_>, keys: MatrixView<'_>, mask: &[f32]) -> (Vec<f32>, Vec<f32>) {
    let kept = Vec::from_iter((0..keys.rows).filter(|&key| mask[key] != 0.0).map(|key| keys.row(key)));
    if kept.is_empty() {
        return (vec![LOG_OF_NOTHING; queries.rows], vec![0.0; queries.values.len()]);
    }
    let keys = MatrixView { values: &kept.concat(), rows: kept.len(), width: keys.width };
    let mut shares = dense::product(queries, keys, Transposed::Right);
    let mut log_sums = vec![0.0; queries.rows];
    vectorised(
        #[inline(always)]
        || {
            for (row, log_sum) in shares.chunks_exact_mut(keys.rows).zip(&mut log_sums) {
                let largest = largest(row);
                update(row, |score| exp(score - largest));
                let total = sum(row);
                update(row, |weight| weight / total);
                *log_sum = largest + total.ln();
            }
        },
    );
    let shares = MatrixView { values: &shares, rows: queries.rows, width: keys.rows };
    (log_sums, dense::product(shares, keys, Transposed::Neither))
}

/// For each row of `pattern` and each head, folds over the row's entries and then updates them with the result.
/// Both closures also get the index of the value.
#[inline(always)]
fn fold_then_update(
    pattern: &Csr,
    heads: usize,
    values: &mut [f32],
    fold: (f32, impl Fn(f32, f32, usize) -> f32),
    update: impl Fn(f32, f32, usize) -> f32,
) {
    match heads {
        1 => fold_rows(pattern, [0.0; 1], values, fold, update),
        8 => fold_rows(pattern, [0.0; 8], values, fold, update),
        _ => fold_rows(pattern, vec![0.0; heads], values, fold, update),
    }
}

/// `folded` has room for a value of each head. An array there keeps them in registers.
#[inline(always)]
fn fold_rows(
    pattern: &Csr,
    mut folded: impl AsMut<[f32]>,
    values: &mut [f32],
    (start, fold): (f32, impl Fn(f32, f32, usize) -> f32),
    update: impl Fn(f32, f32, usize) -> f32,
) {
    let folded = folded.as_mut();
    let heads = folded.len();
    for span in pattern.offsets().windows(2) {
        let entries = (span[0] as usize..span[1] as usize).map(|entry| entry * heads);
        folded.fill(start);
        for first in entries.clone() {
            for (head, (folded, &value)) in folded.iter_mut().zip(&values[first..][..heads]).enumerate() {
                *folded = fold(*folded, value, first + head);
            }
        }
        for first in entries {
            for (head, (&folded, value)) in folded.iter().zip(&mut values[first..][..heads]).enumerate() {
                *value = update(folded, *value, first + head);
            }
        }
    }
}

pub(super) fn by_row(pattern: &Csr, heads: usize, scores: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            let largest = (f32::MIN, |largest: f32, score: f32, _| if score > largest { score } else { largest });
            fold_then_update(pattern, heads, scores, largest, |largest, score, _| score - largest);
            exp_all(scores);
            fold_then_update(pattern, heads, scores, (0.0, |sum, value, _| sum + value), |sum, value, _| value / sum);
        },
    );
}

pub(super) fn by_row_backward(pattern: &Csr, output: MatrixView<'_>, grad: &mut [f32]) {
    let mean = (0.0, |mean, grad, at| mean + grad * output.values[at]);
    fold_then_update(pattern, output.width, grad, mean, |mean, grad, at| output.values[at] * (grad - mean));
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_agrees_with_the_standard_library() {
        for x in (-6000..8800).map(|hundredths| hundredths as f32 / 100.0) {
            let error = f64::from(super::exp(x)) / f64::from(x).exp() - 1.0;
            assert!(error.abs() < 1e-6, "exp({x}) is off by {error}");
        }
        assert_eq!(super::exp(f32::NEG_INFINITY), 0.0);
        assert!(super::exp(f32::NAN).is_nan());
    }
}
