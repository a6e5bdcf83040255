//! Runs `sweep.toml` into the folder named by the first argument. `cdca report` reads that folder.

mod attack;
mod defense;
mod victim;

use std::path::Path;

use cdca_eval::store::{Store, StoredSweep};
use cdca_eval::sweep::{Limits, Plan, Shard, Sweep};
use cdca_eval::{EvalError, Registry};

fn sweep(folder: &Path) -> Result<StoredSweep, EvalError> {
    let mut registry = Registry::default();
    registry.attacks.push(attack::LOUD_LEAF);
    registry.defenses.push(defense::MUTE_LEAVES);
    registry.victims.push(victim::RESIDUAL);

    let plan = Plan::new(&registry, &[Sweep::from_toml(include_str!("../sweep.toml"))?])?;
    let store = Store::open(folder)?;
    plan.work(&store, Shard::WHOLE).run(Limits::default(), |finished| eprintln!("finished {}", finished.cell))?;
    store.sweep("own-method")
}

/// Every epoch frees and takes the same large buffers, and this allocator keeps their pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), EvalError> {
    let folder = std::env::args_os().nth(1).unwrap_or("results".into());
    for cell in sweep(folder.as_ref())?.cells {
        let result = match cell.result {
            Ok(record) => format!("flip rate {:.1}", record.metrics["flip_rate"].unwrap_or(f64::NAN)),
            Err(reason) => reason,
        };
        println!("attack {}, defense {}, victim {}: {result}", cell.attack, cell.defense, cell.axes["victim"]);
    }
    Ok(())
}

#[test]
fn the_attack_works_on_both_victims_until_the_defense_is_on() {
    let folder = tempfile::tempdir().unwrap();
    let cells = sweep(folder.path()).unwrap().cells;
    assert_eq!(cells.len(), 8);
    for cell in cells {
        let metrics = cell.result.unwrap().metrics;
        let gain = metrics["flip_rate"].unwrap() - metrics["flip_rate_untriggered"].unwrap();
        assert!(metrics["ca"].unwrap() > 55.0, "{metrics:?}");
        match (cell.attack.as_str(), cell.defense.as_str()) {
            ("loud-leaf", "mute-leaves") => assert!(gain < 15.0, "{metrics:?}"),
            _ => assert!(gain > 40.0, "{metrics:?}"),
        }
    }
}
