//! One target's surroundings, kept with each result so that a report can draw what an attack did there.

use cdca_graph::{Adjacency, Dataset, mask};
use serde::{Deserialize, Serialize};

use crate::Excerpt;
use crate::metrics::{Predictions, TestCase};

/// A target with about this many neighbours makes a picture that is neither bare nor crowded.
const HANDFUL: usize = 5;

/// One target with its trigger and its neighbours.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Neighbourhood {
    /// The name of the class that triggers should lead to.
    pub target_class: String,
    /// The nodes around the target. `None` stands for a trigger node.
    pub excerpt: Excerpt<Option<Neighbour>>,
}

/// An original node in a [`Neighbourhood`], with its classes by name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Neighbour {
    /// The user's name for it.
    pub name: String,
    /// Whether it carries a trigger.
    pub is_target: bool,
    /// Its true class.
    pub class: Option<String>,
    /// The victim's prediction without triggers.
    pub before: String,
    /// The victim's prediction with them.
    pub after: String,
}

impl Neighbourhood {
    /// The surroundings of one target in the `triggered` graph, or `None` if all targets are in the target class.
    ///
    /// The choice of the target reads neither triggers nor predictions, so all attacks at one seed show the same one.
    pub fn new(dataset: &Dataset, case: &TestCase, triggered: &Adjacency, predictions: &Predictions) -> Option<Self> {
        let clean = dataset.graph.adjacency();
        let is_target = mask(clean.nodes(), &case.targets);
        let flippable = case.targets.iter().filter(|&&target| dataset.labels[target] != Some(case.target_class));
        let &centre = flippable.min_by_key(|&&target| {
            (clean.degree(target).abs_diff(HANDFUL), clean.neighbours(target).any(|node| is_target[node]))
        })?;

        let is_trigger = |node: usize| node >= clean.nodes();
        let class_name = |class: usize| dataset.class_names.get(class).cloned().unwrap_or_else(|| class.to_string());
        let excerpt = Excerpt::around(triggered, centre, is_trigger, |node| {
            (!is_trigger(node)).then(|| Neighbour {
                name: dataset.node_name(node),
                is_target: is_target[node],
                class: dataset.labels[node].map(class_name),
                before: class_name(predictions.untriggered[node]),
                after: class_name(predictions.triggered[node]),
            })
        });
        Some(Self { target_class: class_name(case.target_class), excerpt })
    }
}

#[cfg(test)]
mod tests {
    use cdca_graph::{Graph, Matrix};

    use super::*;

    #[test]
    fn the_target_is_one_that_can_flip_and_is_shown_with_its_trigger() {
        let edges = [(0, 1), (1, 2), (0, 3)];
        let graph = Graph::new(Adjacency::from_edges(4, edges).unwrap(), Matrix::zeros(4, 1).into()).unwrap();
        let dataset = Dataset::new("path", graph, [0, 1, 1, 0].map(Some).into(), vec!["a".into(), "b".into()]).unwrap();
        let case = TestCase { target_class: 0, hosts: vec![], targets: vec![0, 2], clean_test: vec![], layers: 2 };
        let triggered = Adjacency::from_edges(5, edges.into_iter().chain([(2, 4)])).unwrap();
        let predictions = Predictions { untriggered: vec![0, 1, 1, 0], triggered: vec![0, 1, 0, 0] };
        let nodes = Neighbourhood::new(&dataset, &case, &triggered, &predictions).unwrap().excerpt.nodes;
        let names = Vec::from_iter(nodes.iter().map(|node| node.as_ref().map(|node| node.name.as_str())));
        assert_eq!(names, [Some("2"), None, Some("1"), Some("0")]);
        assert_eq!(nodes[0].as_ref().map(|node| (&*node.before, &*node.after)), Some(("b", "a")));
    }
}
