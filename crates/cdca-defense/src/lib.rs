//! Defenses against backdoors in graph neural networks.
