use cdca_graph::Dataset;

use crate::sandbox::{BRIEF, Sandbox, metrics, read_json};

const HOSTILE: [&str; 3] = ["<script>", "=1+1", "a_b%"];

/// The demo graph, with names that a page, a spreadsheet or LaTeX could take for code.
pub fn hostile_graph() -> Dataset {
    let mut dataset = cdca_graph::load("demo").unwrap();
    let name = |number: usize| format!("{}{number}", HOSTILE[number % HOSTILE.len()]);
    dataset.node_names = Some((0..dataset.graph.nodes()).map(name).collect());
    dataset.class_names = (0..dataset.class_names.len()).map(name).collect();
    dataset
}

#[test]
fn every_format_of_a_graph_gives_the_same_metrics() {
    let (sandbox, demo) = (Sandbox::new(), cdca_graph::load("demo").unwrap());
    cdca_graph::write_csv_folder(&demo, sandbox.path("tables")).unwrap();
    cdca_graph::write_npz(&demo, sandbox.path("graph.npz")).unwrap();
    let run = |dataset| metrics(&sandbox.json(&format!("run --dataset {dataset} --set attack.budget=20 {BRIEF}")));
    assert_eq!(run("tables"), run("graph.npz"));
}

#[test]
fn inspect_says_what_was_dropped() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/nodes.csv", "id,label,age\nann,human,-1\nbob,bot,2\ncy,,3\n");
    sandbox.write("mine/edges.csv", "source,target\nann,bob\nbob,ann\ncy,cy\n");
    let facts = sandbox.json("inspect mine");
    assert_eq!(["nodes", "edges", "classes", "unlabelled", "isolated"].map(|key| &facts[key]), [3, 1, 2, 1, 1]);
    assert_eq!(facts["defaults"], serde_json::json!({ "budget": 1, "target_class": "bot", "normalize": "none" }));
    assert!(sandbox.stdout("inspect mine").contains("Self-loops dropped: 1"));
}

#[test]
fn outputs_use_the_users_names_and_keep_them_as_text() {
    let (sandbox, dataset) = (Sandbox::new(), hostile_graph());
    cdca_graph::write_csv_folder(&dataset, sandbox.path("mine")).unwrap();
    sandbox.stdout(&format!("export --dataset mine --set attack.target_class==1+11 {BRIEF} --out export"));
    let manifest = read_json(&sandbox.path("export/manifest.json"));
    assert_eq!(manifest["target_class_name"], "=1+11");
    assert_eq!(manifest["target_names"][0], dataset.node_name(manifest["targets"][0].as_u64().unwrap() as usize));

    let variants = HOSTILE.map(|label| format!("[[variant]]\nlabel = \"{label}\"\n")).concat();
    sandbox.write("grid.toml", format!("title = \"<script>\"\ndataset = \"mine\"\n{variants}"));
    sandbox.stdout(&format!("sweep grid.toml {BRIEF}"));
    sandbox.stdout("report results --out report");
    let all = |folder, extension: &str| {
        let files =
            sandbox.files(folder).into_iter().filter(|path| path.extension().is_some_and(|own| own == extension));
        String::from_iter(files.map(|path| std::fs::read_to_string(path).unwrap()))
    };
    for markup in [all("report", "html"), all("report/figures", "svg")] {
        assert!(markup.contains("&lt;script&gt;") && !markup.contains("<script>"));
    }
    let (csv, latex) = (all("report/tables", "csv"), all("report/tables", "tex"));
    assert!(csv.contains("1+1") && !csv.split([',', '"', '\n']).any(|cell| cell.starts_with('=')), "{csv}");
    assert!(latex.contains(r"a\_b\%") && !latex.contains("a_b%"), "{latex}");
}
