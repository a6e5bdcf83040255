//! Writers of data sets, and the one way in which any file is written.

mod atomic;

pub use atomic::write_atomic;
