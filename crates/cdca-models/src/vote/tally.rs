use burn::tensor::{Tensor, activation::softmax};
use cdca_graph::Adjacency;
use rayon::prelude::*;

use super::sums::GroupedSums;
use crate::Sparse;
use crate::ops::{product, scale_rows, sparse_product};

/// About as many messages of the second round are held at a time, so that they stay in the cache.
const BATCH_MESSAGES: usize = 2048;

/// How much a node and each of its neighbours count in a [`Vote`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Say {
    /// λ, the most that one neighbour adds to a class.
    pub cap: f32,
    /// ω, at most 1, which a node's own scores are multiplied by.
    pub own_weight: f32,
}

/// Two rounds of bounded messages on one graph. With `f(x) = log(1 + (e^λ − 1) softmax(x))`, which lies in `[0, λ]`:
///
/// ```text
/// m(u→v) = f(s_u + Σ f(s_w))     over the neighbours w of u other than v
/// b_v    = ω s_v + Σ m(u→v)      over the neighbours u of v
/// ```
#[derive(Debug)]
pub struct Vote {
    first_round: GroupedSums,
    receivers: Sparse,
    second_round: Vec<MessageBatch>,
}

/// The second round's messages to a run of the receivers. Each matrix that picks has a row for each message.
#[derive(Debug)]
struct MessageBatch {
    senders: Sparse,
    /// Picks the receiver, or one row past the nodes if the sender has not heard from it.
    echoes: Sparse,
    by_receiver: GroupedSums,
}

impl Vote {
    /// The vote that gives the beliefs of `receivers`.
    pub fn new(adjacency: &Adjacency, receivers: &[usize]) -> Self {
        let nodes = adjacency.nodes();
        let mut runs = Vec::new();
        let (mut first, mut messages) = (0, 0);
        for (at, &receiver) in receivers.iter().enumerate() {
            messages += adjacency.degree(receiver);
            if messages >= BATCH_MESSAGES || at + 1 == receivers.len() {
                runs.push(&receivers[first..=at]);
                (first, messages) = (at + 1, 0);
            }
        }
        Self {
            first_round: GroupedSums::new(nodes, (0..nodes).map(|node| adjacency.neighbours(node))),
            receivers: Sparse::gather(nodes, receivers.iter().copied()),
            second_round: runs.into_par_iter().map(|run| MessageBatch::new(adjacency, run)).collect(),
        }
    }

    /// `b`, as `[receivers, classes]`, from `s` as `[nodes, classes]`. Gradients flow to `s`.
    pub fn beliefs(&self, own_scores: Tensor<2>, Say { cap, own_weight }: Say) -> Tensor<2> {
        let alone = sparse_product(&self.receivers, own_scores.clone()) * own_weight;
        if cap == 0.0 || self.second_round.is_empty() {
            return alone;
        }
        let gain = cap.exp_m1();
        let first_factors = softmax(own_scores.clone(), 1) * gain + 1.0;
        let informed = softmax(own_scores + self.first_round.of(first_factors.clone().log()), 1);

        // Dividing by a first message's factor takes it out of a softmax again, without an exponential for each edge.
        let no_echo = Tensor::ones([1, informed.dims()[1]], &informed.device().without_autodiff());
        let echo_removers = Tensor::cat(vec![first_factors.recip(), no_echo], 0);
        let heard = |batch: &MessageBatch| batch.heard(&informed, &echo_removers, gain);
        // Gradients are added up in the order of the ops, which threads would make a matter of chance.
        let batches = match informed.is_autodiff() {
            true => self.second_round.iter().map(heard).collect(),
            false => self.second_round.par_iter().map(heard).collect(),
        };
        alone + Tensor::cat(batches, 0)
    }
}

impl MessageBatch {
    fn new(adjacency: &Adjacency, receivers: &[usize]) -> Self {
        let nodes = adjacency.nodes();
        let messages = receivers.iter().flat_map(|&to| adjacency.neighbours(to).map(move |from| (to, from)));
        let echoes = messages.clone().map(|(to, from)| if adjacency.receives(from, to) { to } else { nodes });
        let senders = Sparse::gather(nodes, messages.map(|(_, from)| from));
        let runs = receivers.iter().scan(0, |end, &receiver| {
            *end += adjacency.degree(receiver);
            Some(*end - adjacency.degree(receiver)..*end)
        });
        let by_receiver = GroupedSums::new(senders.entries(), runs);
        Self { senders, echoes: Sparse::gather(nodes + 1, echoes), by_receiver }
    }

    /// The sum of the messages to each receiver.
    fn heard(&self, informed: &Tensor<2>, echo_removers: &Tensor<2>, gain: f32) -> Tensor<2> {
        let classes = informed.dims()[1];
        let device = informed.device().without_autodiff();
        if self.senders.entries() == 0 {
            return Tensor::zeros([self.by_receiver.count(), classes], &device);
        }
        let weights =
            sparse_product(&self.senders, informed.clone()) * sparse_product(&self.echoes, echo_removers.clone());
        let totals = product(weights.clone(), Tensor::ones([classes, 1], &device));
        self.by_receiver.of((scale_rows(weights, totals.recip() * gain) + 1.0).log())
    }
}
