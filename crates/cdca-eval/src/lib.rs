//! Experiments, metrics, sweeps and reports for cdca.
