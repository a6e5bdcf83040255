use std::ops::Range;
use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use cdca_graph::Csr;

use super::open_entries::{OpenEntry, OpenValues};
use super::open_overlay::JoinedEdges;
use crate::ops::{partly_weighted_product, sparse_product};
use crate::{Memo, Sparse};

/// The messages of one layer: from the rows that it reads to the rows that it writes.
#[derive(Debug, Clone)]
pub struct Hop {
    /// The constant entries of Â. Without an open overlay, each row starts with any self-loop.
    constant: Sparse,
    /// Where the written nodes start among the read ones.
    first_output: usize,
    open: Option<OpenPart>,
    memo: Memo,
}

/// The entries of Â that depend on a soft edge, through its weight or through the degree of one of their ends.
#[derive(Debug, Clone)]
struct OpenPart {
    pattern: Sparse,
    formula: Arc<OpenValues>,
    values: Option<Tensor<2>>,
}

impl Hop {
    /// A hop for each `[written, read]` in `sizes`, which are counts of the first `nodes`, the largest first.
    pub(super) fn of_layers(
        joined: &JoinedEdges<'_>,
        nodes: &[usize],
        positions: &[u32],
        sizes: &[[usize; 2]],
        device: &Device,
    ) -> Vec<Self> {
        let Some(&[written, read]) = sizes.first() else { return Vec::new() };
        let (constant, pattern, open) = entries(joined, &nodes[..written], read, positions);
        let formula = (!open.is_empty()).then(|| Arc::new(OpenValues::new(joined, &open, device)));
        let hop = |constant: Csr, pattern: Csr| {
            let formula = formula.clone().filter(|_| !pattern.values().is_empty());
            let open = formula.map(|formula| OpenPart { pattern: pattern.into(), formula, values: None });
            Self { constant: constant.into(), first_output: 0, open, memo: Memo::default() }
        };

        // Once a field has stopped growing, as that of all nodes has, its layers share one hop.
        let mut runs = sizes.chunk_by(|one, other| one == other);
        let first_layers = runs.next().map_or(0, <[_]>::len);
        let later = runs.flat_map(|same| {
            let [written, read] = same[0];
            std::iter::repeat_n(hop(constant.corner(written, read), pattern.corner(written, read)), same.len())
        });
        let later = Vec::from_iter(later);
        std::iter::repeat_n(hop(constant, pattern), first_layers).chain(later).collect()
    }

    /// The values of the first hop's open entries under these weights of the soft edges.
    pub(super) fn open_values(&self, edge_weights: &Tensor<2>) -> Option<Tensor<2>> {
        self.open.as_ref().map(|open| open.formula.of(edge_weights))
    }

    /// Takes its share of those values.
    pub(super) fn fill(&mut self, values: &Tensor<2>) {
        if let Some(open) = &mut self.open {
            let is_whole = open.pattern.entries() == values.dims()[0];
            let own = if is_whole { values.clone() } else { values.clone().narrow(0, 0, open.pattern.entries()) };
            open.values = Some(own);
        }
    }

    pub(super) fn narrowed(&self, outputs: Range<usize>) -> Self {
        let (matrix, first_output) = (self.edges().csr(), self.first_output + outputs.start);
        let constant = Csr::from_rows(matrix.width(), outputs.map(|row| matrix.entries(row))).into();
        Self { constant, first_output, open: None, memo: Memo::default() }
    }

    pub(super) fn constant(&self) -> &Sparse {
        &self.constant
    }

    /// The pattern and the values of the open entries.
    pub(super) fn open(&self) -> Option<(&Sparse, Tensor<2>)> {
        let open = self.open.as_ref()?;
        Some((&open.pattern, open.values.clone().expect("a field with soft edges is filled before it is used")))
    }

    /// Where a layer keeps the constants that it derives from this hop, so that it uploads them only once.
    pub fn memo(&self) -> &Memo {
        &self.memo
    }

    /// `Â · x` with `Â = D^-1/2 (A + I) D^-1/2`.
    pub fn propagate(&self, x: Tensor<2>) -> Tensor<2> {
        match self.open() {
            Some((pattern, values)) => partly_weighted_product(&self.constant, pattern, values, x),
            None => sparse_product(&self.constant, x),
        }
    }

    /// The mean of `x` over each written node's neighbours, and zero for a node that has none.
    pub fn neighbour_mean(&self, x: Tensor<2>) -> Tensor<2> {
        let mean = self.memo.kept("neighbour mean", || {
            let edges = self.edges().csr();
            let rows = (0..edges.rows()).map(|row| {
                let share = 1.0 / (edges.entries(row).len() - 1) as f32;
                edges.entries(row).skip(1).map(move |(sender, _)| (sender, share))
            });
            Sparse::from(Csr::from_rows(edges.width(), rows))
        });
        sparse_product(&mean, x)
    }

    /// The rows of `x` that belong to the written nodes.
    pub fn own(&self, x: Tensor<2>) -> Tensor<2> {
        x.narrow(0, self.first_output, self.constant.csr().rows())
    }

    /// One entry per message, self-loops included: the pattern for attention. Soft edges are for `propagate` alone.
    pub fn edges(&self) -> &Sparse {
        assert!(self.open.is_none(), "only `propagate` supports soft edges");
        &self.constant
    }

    /// For each entry of [`Hop::edges`], the sender's row of `x`.
    pub fn at_senders(&self, x: Tensor<2>) -> Tensor<2> {
        let edges = self.edges().csr();
        let senders = edges.columns().iter().map(|&sender| sender as usize);
        sparse_product(&self.memo.kept("senders", || Sparse::gather(edges.width(), senders)), x)
    }

    /// For each entry of [`Hop::edges`], the receiver's row of `x`, which has a row for every node that is read.
    pub fn at_receivers(&self, x: Tensor<2>) -> Tensor<2> {
        let receivers = self.messages().map(|(receiver, _)| receiver);
        sparse_product(&self.memo.kept("receivers", || Sparse::gather(self.edges().csr().width(), receivers)), x)
    }

    /// The receiver and the sender of each entry of [`Hop::edges`], by their rows among those that are read.
    pub(super) fn messages(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        let edges = self.edges().csr();
        (0..edges.rows()).flat_map(move |row| edges.entries(row).map(move |(from, _)| (self.first_output + row, from)))
    }
}

/// The rows of Â for `outputs`: the constant entries, the pattern of the open ones, and what those depend on.
fn entries(joined: &JoinedEdges<'_>, outputs: &[usize], read: usize, positions: &[u32]) -> (Csr, Csr, Vec<OpenEntry>) {
    let (mut offsets, mut open_offsets) = (vec![0], vec![0]);
    let (mut senders, mut values, mut open) = (Vec::<u32>::new(), Vec::new(), Vec::new());
    for &to in outputs {
        let mut push = |(from, soft_edge): (usize, Option<usize>)| {
            if joined.soft_edges > 0 && (joined.is_soft[to] || joined.is_soft[from]) {
                open.push(OpenEntry { ends: [to, from], soft_edge });
            } else {
                senders.push(from as u32);
                values.push(joined.scales[to]);
            }
        };
        if joined.has_self_loops {
            push((to, None));
        }
        joined.senders(to).for_each(push);
        offsets.push(u32::try_from(senders.len()).expect("at most u32::MAX entries"));
        open_offsets.push(open.len() as u32);
    }
    // In a large graph each look-up misses the cache. In a loop this short, the misses overlap.
    for (sender, value) in senders.iter_mut().zip(&mut values) {
        *value *= joined.scales[*sender as usize];
        *sender = positions[*sender as usize];
    }
    let open_senders = open.iter().map(|entry| positions[entry.ends[1]]).collect();
    let [constant, pattern] = [(offsets, senders, values), (open_offsets, open_senders, vec![1.0; open.len()])].map(
        |(offsets, columns, values)| Csr::from_parts(read, offsets, columns, values).expect("a field has its senders"),
    );
    (constant, pattern, open)
}
