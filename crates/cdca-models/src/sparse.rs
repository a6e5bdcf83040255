use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cdca_graph::Csr;

/// A constant sparse matrix for the ops in [`crate::ops`]. A clone is cheap.
///
/// Its other forms, such as its transpose and its copy on the GPU, are made when first needed, and kept.
#[derive(Debug, Clone)]
pub struct Sparse(Arc<SparseForms>);

#[derive(Debug)]
struct SparseForms {
    csr: Csr,
    transposed: OnceLock<Sparse>,
    entries_by_column: OnceLock<Sparse>,
    in_pieces: Mutex<BTreeMap<usize, Arc<Csr>>>,
    #[cfg(feature = "wgpu")]
    on_gpu: OnceLock<crate::kernels::gpu::Uploaded>,
}

impl From<Csr> for Sparse {
    fn from(csr: Csr) -> Self {
        Self(Arc::new(SparseForms {
            csr,
            transposed: OnceLock::new(),
            entries_by_column: OnceLock::new(),
            in_pieces: Mutex::default(),
            #[cfg(feature = "wgpu")]
            on_gpu: OnceLock::new(),
        }))
    }
}

impl Sparse {
    /// The matrix that picks `rows` from a tensor of `available` rows. Its gradient is far faster than `select`'s.
    pub fn gather(available: usize, rows: impl IntoIterator<Item = usize>) -> Self {
        Csr::from_rows(available, rows.into_iter().map(|row| [(row, 1.0)])).into()
    }

    /// The matrix in host memory.
    pub fn csr(&self) -> &Csr {
        &self.0.csr
    }

    /// The number of stored entries.
    pub fn entries(&self) -> usize {
        self.csr().values().len()
    }

    /// The transpose.
    pub fn transposed(&self) -> &Self {
        self.0.transposed.get_or_init(|| self.csr().transpose().into())
    }

    /// Gathers one value per entry into the order of the transpose's entries.
    pub(crate) fn entries_by_column(&self) -> &Self {
        self.0.entries_by_column.get_or_init(|| {
            let by_column =
                Self::gather(self.csr().width(), self.csr().columns().iter().map(|&column| column as usize));
            Self::gather(self.entries(), by_column.csr().transpose().columns().iter().map(|&entry| entry as usize))
        })
    }

    /// The matrix with each row cut into `count` even pieces: all first pieces, then all second ones, and so on.
    pub(crate) fn in_pieces(&self, count: usize) -> Arc<Csr> {
        let cut = || {
            let mut cut = Csr::with_capacity(self.csr().width(), self.entries());
            for piece in 0..count {
                for (columns, values) in (0..self.csr().rows()).map(|row| self.csr().row(row)) {
                    let span = columns.len() * piece / count..columns.len() * (piece + 1) / count;
                    cut.push_slices(&columns[span.clone()], &values[span]);
                }
            }
            Arc::new(cut)
        };
        self.0.in_pieces.lock().unwrap_or_else(PoisonError::into_inner).entry(count).or_insert_with(cut).clone()
    }

    #[cfg(feature = "wgpu")]
    pub(crate) fn on_gpu(&self) -> &OnceLock<crate::kernels::gpu::Uploaded> {
        &self.0.on_gpu
    }
}
