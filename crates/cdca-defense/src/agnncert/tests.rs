use cdca_graph::{Overlay, Row};
use cdca_models::victims;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

use super::*;
use crate::testing::{random_graph, untrained};

fn voter(victim: usize, layers: usize, parts: usize) -> PartsVote {
    PartsVote { model: Arc::new(untrained(victim, layers)), division: Division { parts, key: 7 } }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(100)
    })]

    #[test]
    fn the_votes_are_those_of_each_part_on_its_own_in_any_order_of_the_nodes(
        (nodes, edges, seed) in (1..20usize, 0..60usize, any::<u64>()),
        (victim, layers, parts) in (0..victims().len(), 1..4usize, 1..8usize),
    ) {
        let (graph, voter) = (random_graph(nodes, edges, seed), voter(victim, layers, parts));
        let mut expected = Matrix::zeros(nodes, 3);
        for part in 0..parts {
            let alone = graph.retain(|_, from| voter.division.part_of(graph.features().row(from)) == part);
            for (node, class) in voter.model.predict(&alone).unwrap().into_iter().enumerate() {
                expected.row_mut(node)[class] += 1.0;
            }
        }
        prop_assert_eq!(&voter.scores(&graph).unwrap(), &expected);
        let backwards = voter.scores(&graph.induced(&Vec::from_iter((0..nodes).rev()))).unwrap();
        prop_assert!((0..nodes).all(|node| backwards.row(nodes - 1 - node) == expected.row(node)));
    }

    #[test]
    fn loud_triggers_within_the_radius_change_no_class(
        (nodes, edges, seed) in (1..20usize, 0..60usize, any::<u64>()),
        (victim, layers, parts, ties) in (0..victims().len(), 1..4usize, 1..12usize, 1..5usize),
    ) {
        let (graph, voter) = (random_graph(nodes, edges, seed), voter(victim, layers, parts));
        let (before, radii) = (voter.predict(&graph).unwrap(), voter.radii(&graph).unwrap().unwrap());
        let mut rng = Seed(seed).stream("trigger").rng();
        let (host, size) = (rng.random_range(0..nodes), ties + 4);
        for _ in 0..5 {
            let rows = Matrix::from_fn(size, 8, |_, _| rng.random_range(-1e3..1e3));
            let inner = (nodes..nodes + size).flat_map(|a| (nodes..a).map(move |b| (a, b)));
            let edges = (nodes..nodes + ties).map(|new| (host, new)).chain(inner).collect();
            let after = voter.predict(&graph.with(&Overlay::subgraph(rows, edges)).unwrap()).unwrap();
            prop_assert!((0..nodes).all(|node| radii[node] < ties || after[node] == before[node]));
        }
    }
}

#[test]
fn a_tie_goes_to_the_smaller_class() {
    assert_eq!([radius(&[6.0, 2.0], 0), radius(&[2.0, 6.0], 1), radius(&[4.0, 4.0], 0)], [2, 1, 0]);
}

#[test]
fn a_row_has_one_part_whether_it_is_stored_dense_or_sparse() {
    let division = Division { parts: 300, key: 7 };
    assert_eq!(
        division.part_of(Row::Dense(&[0.0, 0.5, -0.0, 2.0])),
        division.part_of(Row::Sparse(&[1, 3], &[0.5, 2.0]))
    );
}
