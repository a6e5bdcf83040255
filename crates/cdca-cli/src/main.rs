//! Run and compare backdoor attacks on graph neural networks.

fn main() {}
