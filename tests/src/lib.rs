//! End-to-end tests of the `cdca` binary.
