use crate::sandbox::Sandbox;

#[test]
fn inspect_counts_the_demo() {
    let sandbox = Sandbox::new();
    let facts = sandbox.json("inspect demo");
    assert_eq!(["nodes", "features", "classes"].map(|key| &facts[key]), [1500, 300, 5]);
    assert_eq!(facts["edges"], cdca_graph::load("demo").unwrap().graph.adjacency().edges().count());
    assert!(sandbox.stdout("inspect demo").starts_with("demo (synthetic)"));
}

#[test]
fn list_names_every_kind_of_thing() {
    let list = Sandbox::new().stdout("list");
    for name in ["ogbn-arxiv", "cdca-literal", "od-mlp", "sage", "wgpu"] {
        assert!(list.lines().any(|line| line.split_whitespace().next() == Some(name)), "{name}: {list}");
    }
}

#[test]
fn the_listed_settings_are_a_config() {
    let sandbox = Sandbox::new();
    sandbox.write("all.toml", sandbox.stdout("list --settings"));
    assert!(sandbox.stdout("sweep all.toml --dry-run").contains("1 cells to run"));
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(Sandbox::new().stdout(&format!("completions {shell}")).contains("dry-run"), "{shell}");
    }
}

#[test]
fn every_experiment_of_the_paper_is_a_valid_sweep() {
    let configs = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../configs");
    let files = configs.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let (sandbox, files) = (Sandbox::new(), Vec::from_iter(files));
    let planned = |flags: &str| crate::sandbox::stdout(sandbox.cdca(&format!("sweep --dry-run {flags}")).args(&files));
    assert!(planned("--quick").lines().count() > 100);
    assert!(planned("").starts_with("0 cells to run"));
}
