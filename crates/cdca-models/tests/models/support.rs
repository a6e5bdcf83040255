use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use cdca_graph::{Csr, Matrix, Rng, Seed};
use cdca_models::layers::{Gat, Gcn, Layer, Sage};
use cdca_models::ops::{download, upload};
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rand::RngExt;

/// Runs `check` on `cases` seeded draws, each with a generator of its own.
pub fn for_all<S: Strategy>(cases: u32, strategy: S, check: impl Fn(S::Value, &mut Rng)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..Config::default()
    };
    let run = TestRunner::new(config).run(&(strategy, 0..u64::MAX), |(value, seed)| {
        check(value, &mut Seed(seed).rng());
        Ok(())
    });
    run.unwrap();
}

pub fn random(rows: usize, width: usize, rng: &mut Rng) -> Matrix {
    Matrix::from_fn(rows, width, |_, _| rng.random_range(-1.0..1.0))
}

/// A random matrix with about a share `density` of non-zeros, in both forms.
pub fn random_sparse(rows: usize, width: usize, density: f64, rng: &mut Rng) -> (Csr, Matrix) {
    let dense =
        Matrix::from_fn(rows, width, |_, _| if rng.random_bool(density) { rng.random_range(0.1..1.0) } else { 0.0 });
    let entries = |row| dense.row(row).iter().copied().enumerate().filter(|(_, value)| *value != 0.0);
    (Csr::from_rows(width, (0..rows).map(entries)), dense)
}

#[track_caller]
pub fn assert_close(found: &Matrix, expected: &Matrix, tolerance: f32, what: &str) {
    assert_eq!((found.rows(), found.width()), (expected.rows(), expected.width()), "shape of {what}");
    let scale = expected.values().iter().fold(1.0f32, |scale, value| scale.max(value.abs()));
    for (at, (found, expected)) in found.values().iter().zip(expected.values()).enumerate() {
        assert!((found - expected).abs() <= tolerance * scale, "{what}[{at}] is {found}, expected {expected}");
    }
}

/// The output of `function`, then the gradient of each input for a fixed random mix of that output.
pub fn output_and_gradients<const N: usize>(
    inputs: &[Matrix; N],
    device: &Device,
    function: impl FnOnce([Tensor<2>; N]) -> Tensor<2>,
) -> Vec<Matrix> {
    let inputs = inputs.clone().map(|input| upload(input, device).autodiff().require_grad());
    let output = function(inputs.clone());
    let gradients = (output.clone() * upload(mix(output.dims()), device)).sum().backward();
    let gradients = inputs.iter().map(|input| input.grad(&gradients).unwrap_or_else(|| input.zeros_like()));
    std::iter::once(output).chain(gradients).map(|tensor| download(tensor).unwrap()).collect()
}

pub fn mix([rows, width]: [usize; 2]) -> Matrix {
    random(rows, width, &mut Seed(0).rng())
}

/// Holds `ours` on `device` to `oracle`, which runs Burn's own dense ops on the CPU: output and gradients.
#[track_caller]
pub fn assert_matches<const N: usize>(
    inputs: [Matrix; N],
    device: &Device,
    ours: impl FnOnce([Tensor<2>; N]) -> Tensor<2>,
    oracle: impl FnOnce([Tensor<2>; N]) -> Tensor<2>,
) {
    let expected = output_and_gradients(&inputs, &Device::flex(), oracle);
    for (index, (found, expected)) in output_and_gradients(&inputs, device, ours).iter().zip(&expected).enumerate() {
        assert_close(found, expected, 2e-5, &if index == 0 { "output".into() } else { format!("gradient {index}") });
    }
}

/// A constant for an oracle.
pub fn on_cpu(matrix: Matrix) -> Tensor<2> {
    upload(matrix, &Device::flex())
}

/// Each built-in layer with its victim's name.
pub fn layers(heads: usize) -> [(&'static str, Arc<dyn Layer>); 3] {
    [("gcn", Arc::new(Gcn)), ("gat", Arc::new(Gat { heads })), ("sage", Arc::new(Sage))]
}
