//! Every check here runs on each backend that is compiled in.

mod fields;
mod kernels;
#[cfg(feature = "wgpu")]
mod large;
mod pyg;
mod support;
mod training;
mod vote;

macro_rules! on_every_backend {
    ($($module:ident::$check:ident),* $(,)?) => {
        on_every_backend!(@ cpu, Cpu, all(), any(), $($module::$check)*);
        on_every_backend!(@ ndarray, Ndarray, feature = "ndarray", any(), $($module::$check)*);
        on_every_backend!(@ wgpu, Wgpu, feature = "wgpu", all(), $($module::$check)*);
    };
    (@ $name:ident, $backend:ident, $compiled:meta, $ignored:meta, $($module:ident::$check:ident)*) => {
        #[cfg($compiled)]
        mod $name {$(
            #[test]
            #[cfg_attr($ignored, ignore = "needs a WGPU adapter")]
            fn $check() {
                crate::$module::$check(&cdca_models::Backend::$backend.open().unwrap().device);
            }
        )*}
    };
}

on_every_backend![
    kernels::sparse_products_match_dense_ones,
    kernels::long_rows_match_dense_ones,
    kernels::weighted_products_and_dots_match_dense_ones,
    kernels::sums_with_a_weighted_product_match_dense_ones,
    kernels::row_ops_match_burns,
    kernels::masked_log_sums_match_burns,
    kernels::the_best_model_is_the_first_with_the_highest_score,
    kernels::row_softmax_matches_a_masked_softmax,
    kernels::dense_products_match_burns,
    kernels::activations_and_cross_entropy_match_burns,
    kernels::dropout_is_unbiased_and_the_same_as_on_the_cpu,
    kernels::adam_matches_its_formula,
    fields::a_field_under_a_overlay_matches_the_dense_graph,
    fields::copies_of_rows_project_like_the_rows,
    fields::large_dense_features_give_the_same_in_parts,
    fields::trigger_gradients_match_finite_differences,
    pyg::outputs_and_gradients_match_pyg,
    training::training_agrees_with_the_cpu,
    vote::beliefs_and_gradients_agree_with_the_cpu,
    vote::the_student_agrees_with_the_cpu,
];

/// The checks above run with the CPU's widest vectors. This runs them again with each narrower width.
#[test]
fn every_vector_width_passes_the_checks() {
    for bits in ["128", "256"] {
        let mut checks = std::process::Command::new(std::env::current_exe().unwrap());
        let output = checks.args(["cpu::", "--skip", "the_cpu"]).env("CDCA_VECTOR_BITS", bits).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && printed.contains("cpu::dense_products_match_burns ... ok"), "{printed}");
    }
}
