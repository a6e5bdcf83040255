use cdca_attack::ClassName;
use cdca_graph::synthetic::Citation;
use cdca_graph::{Dataset, Seed};

use crate::{Config, Normalize, Registry, Settings};

fn dataset(name: &str) -> Dataset {
    let nodes = match name {
        "cora" => 2708,
        "citeseer" => 3327,
        "pubmed" => 19_717,
        "mine" => 1000,
        _ => 169_343,
    };
    Dataset { name: name.into(), ..Citation { nodes, words: 1, ..Citation::default() }.generate(Seed(0)) }
}

fn resolve(assignments: &str, dataset: &Dataset) -> Result<Config, String> {
    let mut settings = Settings::default();
    let assigned = assignments.split_whitespace().try_for_each(|assignment| settings.assign(assignment).map(drop));
    assigned.and_then(|()| Config::resolve(&Registry::default(), &settings, dataset)).map_err(|error| error.to_string())
}

#[test]
fn a_users_setting_beats_the_data_sets_which_beats_the_attacks() {
    let extra_hosts = |assignments, name| resolve(assignments, &dataset(name)).unwrap().attack.extra_hosts;
    assert_eq!(extra_hosts("attack=cdca-d", "mine"), 0);
    assert_eq!(extra_hosts("attack=cdca-d", "pubmed"), 64);
    assert_eq!(extra_hosts("attack=cdca-d attack.extra_hosts=7", "pubmed"), 7);
    assert_eq!(extra_hosts("attack=cdca", "pubmed"), 0);
}

#[test]
fn the_named_sets_have_the_papers_budgets_and_others_scale() {
    for (name, budget) in
        [("cora", 40), ("citeseer", 40), ("pubmed", 90), ("ogbn-arxiv", 565), ("arxiv-standin", 565), ("mine", 15)]
    {
        assert_eq!(resolve("", &dataset(name)).unwrap().attack.budget, budget, "{name}");
    }
}

#[test]
fn a_graph_that_only_shares_a_name_gets_no_preset() {
    assert_eq!(resolve("", &Dataset { name: "pubmed".into(), ..dataset("mine") }).unwrap().attack.budget, 15);
}

#[test]
fn the_surrogate_is_as_deep_as_the_victim_unless_it_is_set() {
    let depth = |assignments| resolve(assignments, &dataset("mine")).unwrap().attack.surrogate.layers;
    assert_eq!(
        ["victim.layers=1", "victim.layers=4", "victim.layers=4 attack.surrogate.layers=2"].map(depth),
        [2, 4, 2]
    );
}

#[test]
fn values_are_read_as_people_type_them() {
    let config = resolve(
        "attack.beta=2 attack.gamma=.5 dataset=2024 defense=prune,od attack.target_class=007",
        &dataset("mine"),
    )
    .unwrap();
    assert_eq!((config.attack.beta, config.attack.gamma), (2.0, 0.5));
    assert_eq!((&*config.dataset, &*config.defense.name), ("2024", "prune,od"));
    assert_eq!(config.attack.target_class, ClassName::Name("007".into()));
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
        ("attack.features=real", "attack.features"),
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
fn only_raw_bags_of_words_are_scaled_and_by_l1_only_if_like_the_citation_graphs() {
    use cdca_graph::{Adjacency, Graph, Matrix};

    // Twenty nodes of alternating classes, each linked to the one `step` further on.
    let default_for = |width, words, value: f32, step| {
        let features = Matrix::from_fn(20, width, |_, column| if column < words { value } else { 0.0 });
        let adjacency = Adjacency::from_edges(20, (0..20).map(|node| (node, (node + step) % 20))).unwrap();
        let (graph, labels) = (Graph::new(adjacency, features.into()).unwrap(), (0..20).map(|node| Some(node % 2)));
        let dataset = Dataset::new("mine", graph, labels.collect(), vec!["a".into(), "b".into()]).unwrap();
        let (normalize, data) = (resolve("seed=0", &dataset).unwrap().normalize, crate::Data::from(dataset));
        (normalize, data.normalised(normalize).graph.features().row(0).values()[0])
    };
    assert_eq!(default_for(1000, 16, 1.0, 2), (Normalize::L1, 0.0625));
    assert_eq!(default_for(1000, 16, 1.0, 1), (Normalize::L2, 0.25), "heterophilous");
    assert_eq!(default_for(7000, 16, 1.0, 2), (Normalize::L2, 0.25), "many words");
    assert_eq!(default_for(1000, 256, 1.0, 2), (Normalize::L2, 0.0625), "long rows");
    assert_eq!(default_for(1000, 16, -1.0, 2), (Normalize::None, -1.0), "signed");
    assert_eq!(default_for(1000, 900, 1.0, 2), (Normalize::None, 1.0), "dense");
    assert_eq!(default_for(20, 4, 1.0, 2), (Normalize::None, 1.0), "a table");
    assert_eq!(default_for(1000, 16, 0.25, 2), (Normalize::None, 0.25), "already scaled");
}
