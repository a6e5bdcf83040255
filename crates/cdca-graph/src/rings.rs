use crate::Adjacency;

/// The first `count` rings around `centres`: ring `i` holds the nodes exactly `i` hops from the nearest centre.
pub fn rings(adjacency: &Adjacency, centres: &[usize], count: usize) -> Vec<Vec<usize>> {
    let mut seen = vec![false; adjacency.nodes()];
    let mut is_new = |node: &usize| !std::mem::replace(&mut seen[*node], true);
    let mut rings: Vec<Vec<usize>> = Vec::with_capacity(count);
    for _ in 0..count {
        let ring = match rings.last() {
            None => centres.iter().copied().filter(&mut is_new).collect(),
            Some(inner) => inner.iter().flat_map(|&node| adjacency.neighbours(node)).filter(&mut is_new).collect(),
        };
        rings.push(ring);
    }
    rings
}
