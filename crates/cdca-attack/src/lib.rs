//! CDCA and other backdoor attacks on graph neural networks.
