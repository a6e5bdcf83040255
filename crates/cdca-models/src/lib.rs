//! Graph neural networks and sparse kernels on Burn for cdca.
