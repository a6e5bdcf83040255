use crate::GraphError;

/// For each node, the sorted list of the nodes whose messages it receives.
///
/// [`Adjacency::from_edges`] gives an undirected simple graph. Only [`Adjacency::retain`] can make an edge one-way.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Adjacency {
    offsets: Vec<u32>,
    senders: Vec<u32>,
}

impl Adjacency {
    /// An undirected simple graph: directions, duplicates and self-loops in `edges` are dropped.
    pub fn from_edges<E>(nodes: usize, edges: E) -> Result<Self, GraphError>
    where
        E: IntoIterator<Item = (usize, usize), IntoIter: Clone>,
    {
        u32::try_from(nodes).map_err(|_| GraphError::TooLarge { what: "nodes" })?;
        let edges = edges.into_iter();
        let mut ends = vec![0usize; nodes + 1];
        for (a, b) in edges.clone() {
            GraphError::expect_node(a.max(b), nodes)?;
            ends[a + 1] += 1;
            ends[b + 1] += 1;
        }
        (0..nodes).for_each(|node| ends[node + 1] += ends[node]);
        u32::try_from(ends[nodes]).map_err(|_| GraphError::TooLarge { what: "edge ends" })?;
        let mut listed = vec![0u32; ends[nodes]];
        for (to, from) in edges.flat_map(|(a, b)| [(a, b), (b, a)]) {
            listed[ends[to]] = from as u32;
            ends[to] += 1;
        }
        let mut adjacency = Self { offsets: vec![0], senders: Vec::with_capacity(listed.len()) };
        let mut start = 0;
        for (node, &end) in ends[..nodes].iter().enumerate() {
            let row = &mut listed[std::mem::replace(&mut start, end)..end];
            row.sort_unstable();
            adjacency.push(row.chunk_by(|a, b| a == b).map(|same| same[0] as usize).filter(|&from| from != node));
        }
        Ok(adjacency)
    }

    fn push(&mut self, senders: impl Iterator<Item = usize>) {
        self.senders.extend(senders.map(|node| node as u32));
        self.offsets.push(self.senders.len() as u32);
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of edges, each direction counted.
    pub fn messages(&self) -> usize {
        self.senders.len()
    }

    /// The number of neighbours of `node`.
    #[inline]
    pub fn degree(&self, node: usize) -> usize {
        (self.offsets[node + 1] - self.offsets[node]) as usize
    }

    /// The neighbours of `node`, in rising order.
    #[inline]
    pub fn neighbours(&self, node: usize) -> impl ExactSizeIterator<Item = usize> + Clone + '_ {
        self.senders_of(node).iter().map(|&neighbour| neighbour as usize)
    }

    /// Whether `to` receives messages from `from`.
    pub fn receives(&self, to: usize, from: usize) -> bool {
        self.senders_of(to).binary_search(&(from as u32)).is_ok()
    }

    #[inline]
    fn senders_of(&self, node: usize) -> &[u32] {
        &self.senders[self.offsets[node] as usize..self.offsets[node + 1] as usize]
    }

    /// The receiver and the sender of each message, in rising order.
    pub fn all_messages(&self) -> impl Iterator<Item = (usize, usize)> + Clone + '_ {
        (0..self.nodes()).flat_map(move |to| self.neighbours(to).map(move |from| (to, from)))
    }

    /// Each linked pair once, with the smaller node first, whether its messages flow one way or both.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> + Clone + '_ {
        let once = self.all_messages().filter(move |&(to, from)| to < from || !self.receives(from, to));
        once.map(|(to, from)| (to.min(from), to.max(from)))
    }

    /// Keeps the messages for which `keep(to, from)` holds. It is asked in the order of [`Adjacency::all_messages`].
    pub fn retain(&self, mut keep: impl FnMut(usize, usize) -> bool) -> Self {
        let mut kept = Self { offsets: vec![0], senders: Vec::with_capacity(self.senders.len()) };
        (0..self.nodes()).for_each(|to| kept.push(self.neighbours(to).filter(|&from| keep(to, from))));
        kept
    }

    /// These edges and the undirected `edges`, among `nodes` nodes, which are at least as many as now.
    pub(crate) fn with(&self, nodes: usize, edges: &[(usize, usize)]) -> Result<Self, GraphError> {
        let added = Self::from_edges(nodes, edges.iter().copied())?;
        u32::try_from(self.messages() + added.messages()).map_err(|_| GraphError::TooLarge { what: "edge ends" })?;
        let mut joined = Self { offsets: vec![0], senders: Vec::with_capacity(self.messages() + added.messages()) };
        for node in 0..nodes {
            let (start, own) = (joined.senders.len(), if node < self.nodes() { self.senders_of(node) } else { &[] });
            joined.senders.extend(own);
            if added.degree(node) > 0 {
                joined.senders.extend(added.senders_of(node).iter().filter(|from| own.binary_search(from).is_err()));
                joined.senders[start..].sort_unstable();
            }
            joined.offsets.push(joined.senders.len() as u32);
        }
        Ok(joined)
    }

    /// The graph among `nodes`, in which `nodes[i]` becomes node `i`.
    pub fn induced(&self, nodes: &[usize]) -> Self {
        let mut renumbered = vec![None; self.nodes()];
        nodes.iter().enumerate().for_each(|(new, &old)| renumbered[old] = Some(new));
        let mut induced = Self { offsets: vec![0], senders: Vec::new() };
        for &node in nodes {
            let start = induced.senders.len();
            induced.push(self.neighbours(node).filter_map(|neighbour| renumbered[neighbour]));
            induced.senders[start..].sort_unstable();
        }
        induced
    }
}
