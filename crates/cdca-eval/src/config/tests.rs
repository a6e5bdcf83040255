use cdca_graph::synthetic::Citation;
use cdca_graph::{Adjacency, Csr, Dataset, Graph, Matrix, Seed};

use super::{Description, Resolved};
use crate::{ClassName, Config, Data, KeyIndex, Normalize, Registry, Settings};

/// A graph with the counts of a named data set, under another name.
fn dataset(like: &str) -> Dataset {
    let [nodes, edges, features] = match like {
        "cora" => [2708, 5278, 1433],
        "citeseer" => [3327, 4552, 3703],
        "pubmed" => [19_717, 44_324, 500],
        "ogbn-arxiv" => [169_343, 1_157_799, 128],
        _ => return Citation { nodes: 1000, ..Citation::default() }.generate(Seed(0)),
    };
    let adjacency =
        Adjacency::from_edges(nodes, (0..edges).map(|edge| (edge % nodes, (edge + 1 + edge / nodes) % nodes)));
    let rows = Csr::from_rows(features, (0..nodes).map(|node| [(node % features, 1.0)]));
    let graph = Graph::new(adjacency.unwrap(), rows.into()).unwrap();
    Dataset::new("Folder", graph, (0..nodes).map(|node| Some(node % 2)).collect(), vec!["0".into(), "1".into()])
        .unwrap()
}

fn settings(assignments: &str) -> Result<Settings, String> {
    let mut settings = Settings::default();
    for assignment in assignments.split_whitespace() {
        settings.assign(assignment).map_err(|error| error.to_string())?;
    }
    Ok(settings)
}

fn resolve(assignments: &str, dataset: &Dataset) -> Result<Config, String> {
    Config::resolve(&Registry::default(), &settings(assignments)?, dataset).map_err(|error| error.to_string())
}

fn integer(key: &str, assignments: &str, like: &str) -> i64 {
    let config = resolve(assignments, &dataset(like)).unwrap();
    Settings::of(&config).unwrap().get(key).unwrap().as_integer().unwrap()
}

fn describe(settings: &Settings, like: &str) -> Description {
    Resolved::strictly(&Registry::default(), settings, Some(Data::from(dataset(like)).traits())).unwrap().description
}

#[test]
fn a_method_that_takes_no_presets_keeps_its_own_defaults() {
    let margin = |takes_presets: bool| {
        let mut registry = Registry::default();
        registry.attacks.iter_mut().for_each(|kind| kind.takes_presets = takes_presets);
        Config::resolve(&registry, &Settings::default(), &dataset("ogbn-arxiv")).unwrap().attack.settings["margin"]
            .clone()
    };
    assert_eq!(margin(false), resolve("", &dataset("other")).unwrap().attack.settings["margin"]);
    assert_ne!(margin(false), margin(true));
}

#[test]
fn a_users_setting_beats_the_data_sets_which_beats_the_attacks() {
    let coordinates = |assignments, like| integer("attack.spear.coordinates", assignments, like);
    assert_eq!(coordinates("attack=spear", "mine"), 6);
    assert_eq!(coordinates("attack=spear", "citeseer"), 30);
    assert_eq!(coordinates("attack=spear attack.spear.coordinates=7", "citeseer"), 7);

    // A data set's setting for one attack reaches no other.
    let detector = |assignments, like| {
        let config = resolve(assignments, &dataset(like)).unwrap();
        Settings::of(&config).unwrap().get("attack.detector.weight").unwrap().as_float().unwrap()
    };
    assert_eq!(detector("attack=cdca-d", "mine"), 0.02);
    assert_eq!(detector("attack=cdca-d", "pubmed"), 0.002);
    assert_eq!(detector("attack=cdca-d attack.detector.weight=0.7", "pubmed"), 0.7);
    assert_eq!(detector("attack=cdca", "pubmed"), 0.0);
}

#[test]
fn the_papers_graphs_have_its_budgets_under_any_name_and_others_scale() {
    for (like, budget) in [("cora", 40), ("citeseer", 40), ("pubmed", 90), ("ogbn-arxiv", 565), ("mine", 15)] {
        assert_eq!(integer("attack.budget", "", like), budget, "{like}");
    }
    assert_eq!(["cora", "mine"].map(|like| integer("attack.spear.coordinates", "attack=spear", like)), [30, 6]);
}

#[test]
fn a_graph_that_only_shares_a_name_gets_no_preset() {
    assert_eq!(resolve("", &Dataset { name: "pubmed".into(), ..dataset("mine") }).unwrap().attack.rules.budget, 15);
}

#[test]
fn the_surrogate_is_as_deep_as_the_victim_unless_it_is_set() {
    let depth = |assignments| integer("attack.surrogate.layers", assignments, "mine");
    assert_eq!(
        ["victim.layers=1", "victim.layers=4", "victim.layers=4 attack.surrogate.layers=2"].map(depth),
        [2, 4, 2]
    );
}

#[test]
fn values_are_read_as_people_type_them() {
    let typed =
        "attack.beta=2 attack.gamma=.5 dataset=2024 defense=prune,od attack.target_class=007 columns.drop=2020,name";
    let config = resolve(typed, &dataset("mine")).unwrap();
    assert_eq!(["beta", "gamma"].map(|key| config.attack.settings[key].as_float()), [Some(2.0), Some(0.5)]);
    assert_eq!((&*config.dataset, &*config.defense.name), ("2024", "prune,od"));
    assert_eq!(config.attack.target_class, ClassName::Name("007".into()));
    assert_eq!(config.columns.drop, ["2020", "name"]);
}

#[test]
fn a_changed_setting_that_nothing_reads_names_its_owner() {
    for (assignments, owner) in [
        ("defense=isolate defense.prune.share=0.3", "the defense prune"),
        ("defense=prune defense.prune.share=0.3 defense.prune.threshold=0.2", "the fitted threshold"),
        ("attack=spear attack.size=20", "the attacks that add nodes"),
        ("attack=spear attack.generator.anchor_scale=1", "the attacks cdca, cdca-literal"),
        ("attack=none attack.budget=5", "the attacks that poison"),
        ("attack=sba attack.rounds=5", "the attacks cdca, "),
        ("attack.sba.rows=gaussian", "the attack sba"),
        ("attack=gta attack.temperature=0.5", "attack.beta is 0"),
        ("attack.detector.steps=5", "attack.detector.weight is 0"),
        ("victim.heads=4", "the victim gat"),
    ] {
        let message = resolve(assignments, &dataset("mine")).unwrap_err();
        assert!(message.contains("nothing that runs reads it") && message.contains(owner), "{assignments}: {message}");
    }
    assert!(resolve("defense=isolate defense.prune.share=0.1 victim.heads=8", &dataset("mine")).is_ok());
}

#[test]
fn a_method_is_named_with_its_departures() {
    let changed = "attack=gta attack.beta=2 attack.gamma=0 attack.budget=90 defense=losplit,guard defense.guard.k=8 \
                   victim=gat victim.heads=4 split=ugba seeds=3";
    let description = describe(&settings(changed).unwrap(), "pubmed");
    assert_eq!(description.attack(), "gta (beta = 2)");
    assert_eq!(description.defense(), "losplit,guard (k = 8)");
    assert_eq!(description.victim(), "gat (heads = 4)");
    assert_eq!(description.protocol(), "split.preset = ugba");
}

#[test]
fn the_listing_of_all_keys_changes_nothing_for_any_method() {
    let registry = Registry::default();
    let listing = Settings::from_toml(&KeyIndex::new(&registry).unwrap().listing()).unwrap();
    assert!(listing.get("defense.guard.k").is_some() && listing.get("attack.keep_best").is_some());
    for kind in &registry.attacks {
        for like in ["pubmed", "mine"] {
            let chosen = listing.and(&settings(&format!("attack={} victim.layers=3", kind.name)).unwrap());
            assert_eq!(Vec::from_iter(describe(&chosen, like).departures.into_keys()), ["victim.layers"]);
        }
    }
}

#[test]
fn a_bad_setting_is_named() {
    for (assignment, expected) in [
        ("attack.betta=1", "did you mean `attack.beta`"),
        ("gamma=1", "did you mean `attack.gamma`"),
        ("attack=UGBA", "did you mean `ugba`"),
        ("defense=prune,isolat", "did you mean `isolate`"),
        ("attack.beta=nan", "attack.beta must be a finite number"),
        ("attack.budget=-1", "attack.budget"),
        ("attack.features=real", "attack.features cannot be"),
        ("attack.generator.hidden=wide", "attack.generator.hidden cannot be"),
        ("defense=od defense.od.share=2", "defense.od.share must be"),
        ("victim=gat victim.hidden=30", "victim.heads must be a divisor"),
        ("attack.beta", "is not KEY=VALUE"),
    ] {
        let message = resolve(assignment, &dataset("mine")).unwrap_err();
        assert!(message.contains(expected) && !message.contains('\n'), "{assignment}: {message}");
    }
}

#[test]
fn a_resolved_config_resolves_to_itself() {
    let (registry, dataset) = (Registry::default(), dataset("pubmed"));
    for kind in &registry.attacks {
        let config = resolve(&format!("attack={}", kind.name), &dataset).unwrap();
        let settings = Settings::from_toml(&toml::to_string(&config).unwrap()).unwrap();
        assert_eq!(Config::resolve(&registry, &settings, &dataset).unwrap(), config);
    }
}

#[test]
fn the_default_scaling_reads_no_label() {
    // Twenty nodes of alternating classes, each linked to the one `step` further on.
    let default_for = |width, words, value: f32, step| {
        let features =
            Matrix::from_fn(20, width, |node, column| if column < words { value * (1 + node % 3) as f32 } else { 0.0 });
        let adjacency = Adjacency::from_edges(20, (0..20).map(|node| (node, (node + step) % 20))).unwrap();
        let graph = Graph::new(adjacency, features.into()).unwrap();
        let labels = (0..20).map(|node| Some(node % 2)).collect();
        resolve("", &Dataset::new("mine", graph, labels, vec!["a".into(), "b".into()]).unwrap()).unwrap().normalize
    };
    assert_eq!(default_for(1000, 16, 1.0, 2), Normalize::L2, "words, with edges within the classes");
    assert_eq!(default_for(1000, 16, 1.0, 1), Normalize::L2, "words, with edges between them");
    assert_eq!(default_for(20, 4, 5000.0, 2), Normalize::Standard, "a table of amounts");
    assert_eq!(default_for(1000, 16, -1.0, 2), Normalize::None, "signed");
}
