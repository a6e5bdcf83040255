//! Every check here runs on each backend that is compiled in.

mod fields;
mod kernels;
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
    kernels::row_softmax_matches_a_masked_softmax,
    kernels::dense_products_match_burns,
    kernels::activations_and_cross_entropy_match_burns,
    kernels::dropout_is_unbiased_and_the_same_as_on_the_cpu,
    kernels::adam_matches_its_formula,
    fields::a_field_under_a_overlay_matches_the_dense_graph,
    fields::trigger_gradients_match_finite_differences,
    pyg::outputs_and_gradients_match_pyg,
    training::training_agrees_with_the_cpu,
    vote::beliefs_and_gradients_agree_with_the_cpu,
    vote::the_student_agrees_with_the_cpu,
];
