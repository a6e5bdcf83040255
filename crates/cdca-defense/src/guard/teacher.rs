//! The training that wins back the accuracy that the guard costs. It has no bearing on the guarantee.

use burn::tensor::Device;
use cdca_graph::{Adjacency, Graph, Labels, Matrix, TrainingSet, mask};
use cdca_models::{Classifier, Context, LabelLoss, ModelError};

use crate::Plan;
use crate::plan::isolated;
use crate::statistics::{probabilities, quantile};

/// In each step of smoothing, the share of a node's probabilities that comes from its neighbours.
const SMOOTHING: f32 = 0.5;
const SMOOTHING_STEPS: usize = 10;
/// The share of the unlabelled nodes that the teacher is too unsure of to teach.
const UNSURE_SHARE: f32 = 0.3;

/// Drops the labels that only a muted piece explains, and has the victim imitate a teacher that hears every edge.
/// `view` is the guarded graph.
pub(super) fn distil(plan: &mut Plan, view: &Graph, weight: f64, context: &Context) -> Result<(), ModelError> {
    // What an earlier defense suspects neither reaches the teacher nor is taught.
    let is_suspect = mask(view.nodes(), &plan.flagged);
    let set = TrainingSet { graph: isolated(&plan.set.graph, &plan.flagged), ..plan.set.clone() };
    let teacher = plan.victim.fit(&set, context)?;
    let hosts = leaning_on_pieces(&*teacher, &set, &isolated(view, &plan.flagged))?;
    plan.drop_labels(&hosts);

    let is_host = mask(view.nodes(), &hosts);
    let disarmed = set.graph.retain(|to, from| !is_host[to] || view.adjacency().receives(to, from));
    let beliefs = smoothed(teacher.scores(&disarmed)?, &plan.set.labelled, disarmed.adjacency());
    let pool = Vec::from_iter(plan.set.pool().into_iter().filter(|&node| !is_suspect[node]));
    let taught = surest(&beliefs, pool);
    let loss = LabelLoss::new(&taught, set.balanced, &context.device);
    plan.penalise(taught.nodes, move |logits| loss.of(logits) * weight);
    // Only at the end, so that a label which a later defense drops gets no copy.
    let device = context.device.clone();
    plan.before_training(move |plan| practise_alone(plan, weight, &device));
    Ok(())
}

/// Trains on a copy of each labelled node without its edges too: most accuracy is lost at nodes that hear nothing, and
/// few of those have a label.
fn practise_alone(plan: &mut Plan, weight: f64, device: &Device) -> Result<(), ModelError> {
    let first_copy = plan.set.graph.nodes();
    plan.set.graph = plan.set.graph.with_lone_copies(&plan.set.labelled.nodes)?;
    let loss = LabelLoss::new(&plan.set.labelled, plan.set.balanced, device);
    plan.penalise(Vec::from_iter(first_copy..plan.set.graph.nodes()), move |logits| loss.of(logits) * weight);
    Ok(())
}

/// The labelled nodes that the guard cuts off from a neighbour, and that `teacher` gets right only without the guard.
fn leaning_on_pieces(teacher: &dyn Classifier, set: &TrainingSet, view: &Graph) -> Result<Vec<usize>, ModelError> {
    let (open, guarded) = (teacher.predict(&set.graph)?, teacher.predict(view)?);
    let is_cut_off = |node| view.adjacency().degree(node) < set.graph.adjacency().degree(node);
    let leaning = set.labelled.iter().filter(|&(node, class)| open[node] == class && guarded[node] != class);
    Ok(leaning.map(|(node, _)| node).filter(|&node| is_cut_off(node)).collect())
}

/// The likeliest class of each of `nodes`, except those that are least sure of it.
fn surest(beliefs: &Matrix, nodes: Vec<usize>) -> Labels {
    let classes = beliefs.argmax();
    let confidence = |&node: &usize| beliefs.row(node)[classes[node]];
    let least = quantile(&mut Vec::from_iter(nodes.iter().map(confidence)), UNSURE_SHARE);
    nodes.into_iter().filter(|node| confidence(node) >= least).map(|node| (node, classes[node])).collect()
}

/// The probabilities of `logits`, with the known labels put in, spread along the edges.
fn smoothed(logits: Matrix, known: &Labels, adjacency: &Adjacency) -> Matrix {
    let mut own = probabilities(logits);
    for (node, class) in known.iter() {
        own.row_mut(node).iter_mut().enumerate().for_each(|(at, value)| *value = f32::from(at == class));
    }
    (0..SMOOTHING_STEPS).fold(own.clone(), |spread, _| {
        let mut next = own.clone();
        for node in (0..own.rows()).filter(|&node| adjacency.degree(node) > 0) {
            let (row, share) = (next.row_mut(node), SMOOTHING / adjacency.degree(node) as f32);
            row.iter_mut().for_each(|value| *value *= 1.0 - SMOOTHING);
            for neighbour in adjacency.neighbours(node) {
                row.iter_mut().zip(spread.row(neighbour)).for_each(|(value, theirs)| *value += share * theirs);
            }
        }
        next
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_labels_sway_an_unsure_neighbour_and_not_a_sure_one() {
        let star = Adjacency::from_edges(4, [(0, 1), (0, 2)]).unwrap();
        let logits = Matrix::new(4, 2, vec![5.0, 0.0, 0.1, 0.0, 5.0, 0.0, 0.1, 0.0]).unwrap();
        let known = Labels { nodes: vec![0], classes: vec![1] };
        let beliefs = smoothed(logits, &known, &star);
        assert_eq!(beliefs.argmax(), [1, 1, 0, 0]);
        // Node 3 has no neighbour to make it surer.
        assert_eq!(surest(&beliefs, vec![0, 1, 2, 3, 0]).nodes, [0, 1, 2, 0]);
    }
}
