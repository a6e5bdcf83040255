//! Times the bounded vote beside its teacher, a default GCN, on the data set that the one argument names.

use std::error::Error;
use std::time::Instant;

use cdca_graph::{Seed, Split, SplitPreset};
use cdca_models::vote::{BoundedVote, Say, VoteRecipe};
use cdca_models::{Backend, Classifier, Context, LabelLoss, ModelError, Trainer, VictimConfig};

#[global_allocator]
static ALLOCATOR: cdca_models::CacheAligned<mimalloc::MiMalloc> = cdca_models::CacheAligned(mimalloc::MiMalloc);

const REPEATS: usize = 3;

fn timed<T>(work: impl FnOnce() -> Result<T, ModelError>) -> Result<(T, f64), ModelError> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}

fn main() -> Result<(), Box<dyn Error>> {
    let dataset = cdca_graph::load(&std::env::args().nth(1).ok_or("usage: vote_cost NAME|PATH")?)?;
    let set = Split::draw(&dataset, SplitPreset::Paper, Seed(0))?.training;
    let context = Context::new(Backend::Cpu.open()?.device, Seed(0));
    let loss = LabelLoss::new(&set.labelled, set.balanced, &context.device);

    let (teacher, alone) = timed(|| Trainer::gcn(VictimConfig::default())?.fit(&set, &context))?;
    let (vote, more) = timed(|| VoteRecipe::default().fit(&teacher, &set, &|logits| loss.of(logits), &context))?;
    println!("training: GCN {alone:.2} s, with the vote {:.1} times as long", (alone + more) / alone);

    // A fitted cap may be 0, which sends no message.
    let vote = BoundedVote { say: Say { cap: 1.0, ..vote.say }, ..vote };
    let (mut plain, mut certified) = (f64::MAX, f64::MAX);
    for _ in 0..REPEATS {
        plain = plain.min(timed(|| teacher.scores(&dataset.graph))?.1);
        certified = certified.min(timed(|| vote.radii(&dataset.graph))?.1);
    }
    println!("best of {REPEATS}: a forward pass {plain:.3} s, every radius {:.1} times as long", certified / plain);
    Ok(())
}
