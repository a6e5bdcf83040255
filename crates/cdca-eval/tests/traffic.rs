//! What the training loops ask of a GPU. The counts are those of the whole process, so this test is alone in it.

use std::sync::{Arc, Mutex};

use cdca_eval::{Data, Experiment, Registry, Settings};
use cdca_models::{Progress, Traffic};

const ROUNDS: u64 = 26;

/// A run's settings, and the most uploads and dispatches that a round of any of its loops may make.
///
/// The only uploads are those of random draws: a batch or the detector's real rows, EUMC's classes and entries, and
/// new extra hosts with their fields.
const RUNS: [(&str, u64, u64); 21] = [
    ("attack.name = 'none'", 0, 50),
    ("attack.name = 'none'\nvictim = { name = 'gat', layers = 3 }", 0, 220),
    ("attack.name = 'none'\nvictim.name = 'sage'", 0, 75),
    ("attack.name = 'cdca'", 0, 330),
    ("attack = { name = 'cdca-literal', features = 'valid' }", 0, 340),
    ("attack = { name = 'cdca-plus', redraw_extra_hosts = false }", 0, 460),
    ("attack = { name = 'gta', keep_best = true, target_loss = 'with-labelled' }", 0, 230),
    ("attack = { name = 'spear', redraw_extra_hosts = false }", 0, 180),
    ("attack = { name = 'dpgba', redraw_extra_hosts = false }", 3, 480),
    ("attack.name = 'ugba'", 25, 300),
    ("attack.name = 'cgba'", 0, 165),
    ("attack.name = 'eumc'", 6, 420),
    ("attack.name = 'anti-vote'", 0, 145),
    ("attack.name = 'none'\ndefense = { name = 'od', od.epochs = 26 }", 0, 130),
    ("attack.name = 'none'\ndefense = { name = 'od-mlp', od-mlp.epochs = 26 }", 3, 70),
    ("attack.name = 'none'\ndefense = { name = 'cogbd', cogbd.epochs = 26 }", 0, 140),
    ("attack.name = 'none'\ndefense = { name = 'rigbd', rigbd.epochs = 26 }", 0, 75),
    ("attack.name = 'none'\ndefense = { name = 'losplit,abl', losplit.epochs = 26 }", 0, 70),
    ("attack.name = 'none'\ndefense.name = 'gnnguard'", 0, 125),
    ("attack.name = 'none'\ndefense.name = 'agnncert'", 0, 70),
    ("attack.name = 'none'\ndefense.name = 'guard,bounded'", 0, 100),
];

/// What one loop did after its first round.
#[derive(Debug)]
struct LoopTraffic {
    stage: String,
    rounds: u64,
    after_first: Traffic,
    at_end: Traffic,
}

fn loops_of(settings: &str) -> Vec<LoopTraffic> {
    let mut shortened = format!("backend = 'wgpu'\nvictim.epochs = {ROUNDS}\n");
    if !settings.contains("'none'") {
        shortened += &format!("attack.rounds = {ROUNDS}\n");
    }
    let settings = Settings::from_toml(&shortened).unwrap().and(&Settings::from_toml(settings).unwrap());
    let experiment =
        Experiment::new(&Registry::default(), &settings, Data::from(cdca_graph::load("demo").unwrap())).unwrap();

    let loops = Arc::new(Mutex::new(Vec::<LoopTraffic>::new()));
    let seen = loops.clone();
    let progress: Progress = Arc::new(move |stage, done, _| {
        let (mut loops, now) = (seen.lock().unwrap(), Traffic::so_far());
        match (done, loops.last_mut()) {
            (1, _) => loops.push(LoopTraffic { stage: stage.into(), rounds: 0, after_first: now, at_end: now }),
            (2.., Some(running)) => (running.rounds, running.at_end) = (done as u64 - 1, now),
            _ => {}
        }
    });
    // On one thread the loops run in turn.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    pool.install(|| experiment.run(0, Some(progress))).unwrap();
    std::mem::take(&mut loops.lock().unwrap())
}

#[test]
#[ignore = "needs the feature wgpu and an adapter"]
fn wgpu_loops_stay_on_the_device() {
    let mut excesses = Vec::new();
    for (settings, most_uploads, most_dispatches) in RUNS {
        let loops = loops_of(settings);
        assert!(loops.len() >= 2, "{settings}");
        for LoopTraffic { stage, rounds, after_first, at_end } in loops {
            let uploads = at_end.uploads - after_first.uploads;
            let read_backs = at_end.read_backs - after_first.read_backs;
            let dispatches = at_end.dispatches - after_first.dispatches;
            let counts =
                format!("{settings:?}, {stage}: {rounds} rounds, {uploads} up, {read_backs} back, {dispatches} run");
            println!("{counts}");
            let is_within = uploads <= most_uploads * rounds
                && 25 * read_backs <= rounds
                && (rounds..=most_dispatches * rounds).contains(&dispatches);
            excesses.extend((!is_within).then_some(counts));
        }
    }
    assert!(excesses.is_empty(), "{excesses:#?}");
}
