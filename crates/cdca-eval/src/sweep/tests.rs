use std::sync::atomic::{AtomicUsize, Ordering};

use cdca_attack::methods::NoAttack;
use cdca_attack::{Attack, AttackError, AttackKind, Backdoor, Task};
use cdca_models::{Context, Method};

use super::*;
use crate::store::{self, Store};
use crate::{Cancellation, Registry, Settings};

const GRID: &str = r#"
attack.beta = 1
[grid]
dataset = ["cora", "pubmed"]
victim.layers = [2, 3]
[[variant]]
[[variant]]
label = "own"
victim.layers = 4
grid.attack = ["gta", "sba"]
[quick]
attack.beta = 2
grid."victim.layers" = [5]
"#;

fn points(sweep: &Sweep) -> Vec<String> {
    let values = |settings: &Settings| Vec::from_iter(settings.iter().map(|(_, value)| value.to_string())).join(" ");
    let points = sweep.points().unwrap().into_iter();
    points
        .map(|point| format!("{}: {}", point.label.unwrap_or_default(), values(&point.settings).replace('"', "")))
        .collect()
}

#[test]
fn each_variant_is_crossed_with_the_grid_and_may_narrow_it() {
    let points = points(&Sweep::from_toml(GRID).unwrap());
    assert_eq!(points[..4], [": 1 cora 2", ": 1 cora 3", ": 1 pubmed 2", ": 1 pubmed 3"]);
    assert_eq!(points[4..], ["own: 1 gta cora 4", "own: 1 gta pubmed 4", "own: 1 sba cora 4", "own: 1 sba pubmed 4"]);
}

#[test]
fn quick_and_flags_lie_on_top_and_leave_no_point_twice() {
    let sweep = Sweep::from_toml(GRID).unwrap().quick();
    assert_eq!(points(&sweep), [": 2 demo 5", "own: 2 gta demo 5", "own: 2 sba demo 5"]);
    let flags = Settings::from_toml("attack = 'ugba'\ndataset = 'cora'").unwrap();
    assert_eq!(points(&sweep.with(&flags)), [": 2 ugba demo 5", "own: 2 ugba demo 5"]);
}

#[test]
fn a_method_in_a_grid_may_bring_settings_of_its_own() {
    let text = "attack.beta = 1\ngrid.attack = ['gta', { name = 'cdca', beta = 2 }, { name = 'cdca', beta = 3 }]";
    let sweep = Sweep::from_toml(text).unwrap();
    assert_eq!(points(&sweep), [": 1 gta", ": 2 cdca", ": 3 cdca"]);
    assert_eq!(points(&sweep.with(&Settings::from_toml("attack.beta = 4").unwrap())), [": 4 gta", ": 4 cdca"]);
}

#[test]
fn a_cancelled_sweep_stores_neither_a_result_nor_a_failure() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::with_build(folder.path(), "test");
    let plan = SweepPlan::new(&Registry::default(), &[Sweep::from_toml("seeds = 2").unwrap()]).unwrap();
    let cancellation = Cancellation::default();
    let work = plan.work(&store, Shard::WHOLE).reporting_to(std::sync::Arc::new(move |_, done, _| {
        if done == 3 {
            cancellation.cancel();
        }
        cancellation.check();
    }));
    let ended = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work.run(Limits::default(), |_| {})));
    assert!(Cancellation::caused(&*ended.unwrap_err()));
    assert!(!folder.path().join("cells").exists() && !folder.path().join("failures").exists());
}

#[test]
fn a_grid_too_large_to_list_is_refused() {
    let axes = String::from_iter((0..70).map(|axis| format!("grid.key{axis} = [1, 2]\n")));
    assert!(Sweep::from_toml(&axes).unwrap().points().unwrap_err().to_string().contains("more than 100000"));
}

#[test]
fn shards_counted_from_0_or_from_1_take_every_trial_once() {
    for (count, first) in (1..8).flat_map(|count| [(count, 0), (count, 1)]) {
        let shards =
            Vec::from_iter((first..first + count).map(|index| format!("{index}/{count}").parse::<Shard>().unwrap()));
        assert!((0..20).all(|seed| shards.iter().filter(|shard| shard.takes("cora", seed)).count() == 1));
        assert!(shards.iter().all(|shard| (0..count).any(|seed| shard.takes("pubmed", seed))));
    }
    assert!(["1/0", "3/2", "-1/2", "1", "a/b"].iter().all(|text| text.parse::<Shard>().is_err()));
}

fn run(registry: &Registry, texts: &[&str], store: &Store) -> Vec<Finished> {
    let brief = Settings::from_toml("victim.epochs = 2").unwrap();
    let sweeps = Vec::from_iter(texts.iter().map(|text| Sweep::from_toml(text).unwrap().with(&brief)));
    SweepPlan::new(registry, &sweeps).unwrap().work(store, Shard::WHOLE).run(Limits::default(), |_| {}).unwrap()
}

#[test]
fn an_attack_is_trained_once_for_all_sweeps_and_a_panic_stops_nothing() {
    static TRAINED: AtomicUsize = AtomicUsize::new(0);
    #[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
    struct Counted;
    impl Method for Counted {}
    impl Attack for Counted {
        fn train(&self, task: &Task, context: &Context) -> Result<Backdoor, AttackError> {
            assert!(task.rules.budget != 13, "unlucky");
            TRAINED.fetch_add(1, Ordering::Relaxed);
            NoAttack.train(task, context)
        }
    }
    let mut registry = Registry::default();
    registry.attacks.push(AttackKind::new("cdca", "", Counted));
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let sweeps = [
        "name = 'a'\nseeds = 2\ngrid = { defense = ['none', 'prune'], victim = ['gcn', 'sage'] }",
        "name = 'b'\n[[variant]]\nattack.budget = 13\n[[variant]]\ngrid.defense = ['none', 'range']",
    ];
    assert_eq!(run(&registry, &sweeps, &store).len(), 1);
    assert_eq!((TRAINED.load(Ordering::Relaxed), folder.path().join("cells").read_dir().unwrap().count()), (2, 9));
    let results = store.sweep("b").unwrap().cells.into_iter().map(|cell| cell.result.map(drop));
    assert_eq!(Vec::from_iter(results), [Err("failed: panicked: unlucky".into()), Ok(()), Ok(())]);
}

#[test]
fn folders_merge_if_only_their_seeds_differ() {
    let folder = tempfile::tempdir().unwrap();
    let texts = ["attack = 'none'", "attack = 'none'\nseed = 1", "attack = 'sba'"];
    let [first, second, other] = std::array::from_fn(|index| {
        let path = folder.path().join(index.to_string());
        run(&Registry::default(), &[texts[index]], &Store::open(&path).unwrap());
        path
    });
    let merged = store::read(&[first.clone(), second, first.clone()]).unwrap();
    assert_eq!(Vec::from_iter(merged[0].cells.iter().map(|cell| cell.result.as_ref().unwrap().config.seed)), [0, 1]);
    let apart = store::read(&[first, other]).unwrap();
    assert_eq!(Vec::from_iter(apart.iter().map(|sweep| &sweep.cells[0].attack)), ["sba", "none"]);
}

#[test]
fn a_sweep_without_seeds_only_describes_its_data() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    run(&Registry::default(), &["seeds = 0"], &store);
    let sweep = store.sweep("sweep").unwrap();
    assert_eq!((sweep.datasets[0].nodes, sweep.cells.len()), (1500, 0));
}

#[test]
fn a_changed_setting_must_be_read_by_a_cell_that_it_reaches() {
    let plan = |texts: &[&str], flags: &str| {
        let flags = Settings::from_toml(flags).unwrap();
        let sweeps = Vec::from_iter(texts.iter().map(|text| Sweep::from_toml(text).unwrap().with(&flags)));
        SweepPlan::new(&Registry::default(), &sweeps).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(plan(&["attack.size = 5\ngrid.attack = ['spear', 'cdca']"], ""), Ok(()));
    assert_eq!(plan(&["name = 'a'\nattack = 'sba'", "name = 'b'"], "attack.rounds = 5"), Ok(()));
    for (text, flags, owner) in [
        ("grid.defense = ['none', 'isolate']", "defense.prune.share = 0.3", "the defense prune"),
        (
            "attack = 'spear'\n[[variant]]\nattack.size = 5\n[[variant]]\nattack = { name = 'gta', size = 5 }",
            "",
            "add nodes",
        ),
        ("attack = 'gta'\ngrid.attack.temperature = [0.1, 0.5]", "", "the neighbour contrast"),
        ("attack = 'gta'\ngrid.attack.temperature = [0.5, 0.1]", "", "the neighbour contrast"),
    ] {
        let message = plan(&[text], flags).unwrap_err();
        assert!(message.contains(owner), "{message}");
    }
}

#[test]
fn more_seeds_move_no_cell_to_another_shard() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let cells = |seeds: usize| {
        let sweep = Sweep::from_toml(&format!("seeds = {seeds}\ngrid.dataset = ['a', 'b']")).unwrap();
        let source = |config: &crate::Config| {
            Ok(Some(cdca_graph::Dataset { name: config.dataset.clone(), ..cdca_graph::load("demo")? }))
        };
        let plan = SweepPlan::with_source(&Registry::default(), &[sweep], source).unwrap();
        Vec::from_iter(plan.work(&store, "1/2".parse().unwrap()).cells())
    };
    let more = cells(4);
    assert!(more.len() == 4 && cells(3).iter().all(|cell| more.contains(cell)), "{more:?}");
}
