//! `cdca audit` on an export, on a user's own files and on real graphs.

use cdca_graph::synthetic::Citation;
use cdca_graph::{Seed, load, write_csv_folder};
use serde_json::{Value, json};

use crate::sandbox::{self, Sandbox, read_json};

/// Asserts that an audit of an export's `train.npz` names its target class and four in five of its hosts.
fn assert_exposes(found: &Value, manifest: &Value) {
    assert_eq!([&found["verdict"], &found["target_class"]], [&json!("suspicious"), &manifest["target_class"]]);
    let hosts = manifest["hosts"].as_array().unwrap();
    let top = found["suspects"].as_array().unwrap().iter().take(2 * hosts.len());
    assert!(5 * top.filter(|suspect| hosts.contains(&suspect["node"])).count() >= 4 * hosts.len());
}

/// Asserts that each caption names a node, and that its picture shows that name.
fn assert_pictures_show_cited_nodes(page: &str) {
    for figure in page.split("<figure").skip(1) {
        let (picture, caption) = figure.split_once("<figcaption>").unwrap();
        let cited = caption.split_once("the row of node ").unwrap().1.split(' ').next().unwrap();
        assert!(picture.contains(&format!(">{cited}</text>")), "{figure}");
    }
}

#[test]
fn an_export_is_exposed_and_cleaned() {
    let sandbox = Sandbox::new();
    sandbox.stdout("export --out poisoned");
    let input = std::fs::read(sandbox.path("poisoned/train.npz")).unwrap();
    let table = sandbox.stdout("audit poisoned/train.npz --out audit --cleaned cleaned.npz");
    assert!(table.contains("(synthetic): suspicious") && table.contains("a hanging"), "{table}");
    assert_exposes(&read_json(&sandbox.path("audit/audit.json")), &read_json(&sandbox.path("poisoned/manifest.json")));
    assert_eq!(sandbox.read("audit/audit.html").matches("<svg").count(), 12);
    assert_pictures_show_cited_nodes(&sandbox.read("audit/audit.html"));
    assert_eq!(std::fs::read(sandbox.path("poisoned/train.npz")).unwrap(), input);

    let again = sandbox.json("audit cleaned.npz");
    assert_eq!([&again["verdict"], &again["target_class"]], [&json!("clean"), &Value::Null]);
}

#[test]
fn five_anchors_are_exposed_whatever_the_seed() {
    let sandbox = Sandbox::new();
    sandbox.stdout("export --set attack.anchors=5 --out poisoned");
    let found = sandbox.json("audit poisoned/train.npz");
    assert_exposes(&found, &read_json(&sandbox.path("poisoned/manifest.json")));
    assert_eq!(found["backdoors"][0]["carrier"], "foreign_neighbour");
    assert_eq!(sandbox.json("audit poisoned/train.npz --seed 7"), found);
}

#[test]
fn an_inconclusive_audit_says_why_and_cleans_nothing() {
    let sandbox = Sandbox::new();
    let heterophilous = Citation { homophily: 0.2, ..Citation::default() }.generate(Seed(0));
    write_csv_folder(&heterophilous, sandbox.path("mine")).unwrap();
    let table = sandbox.stdout("audit mine --out audit --cleaned copy");
    assert!(table.contains(": inconclusive") && table.contains("Neighbours predict a label too poorly"), "{table}");
    assert!(table.contains("Labels to check by hand"), "{table}");

    let found = read_json(&sandbox.path("audit/audit.json"));
    assert_eq!([&found["target_class"], &found["doubts"][0]["kind"]], [&Value::Null, &json!("unpredictable_labels")]);
    for file in ["nodes.csv", "edges.csv"] {
        assert_eq!(sandbox.read(&format!("copy/{file}")), sandbox.read(&format!("mine/{file}")));
    }
}

#[test]
fn own_names_stay_text_and_the_input_is_never_written_to() {
    let (sandbox, mut dataset) = (Sandbox::new(), load("demo").unwrap());
    dataset.node_names = Some((0..dataset.graph.nodes()).map(|node| format!("<script>{node}")).collect());
    write_csv_folder(&dataset, sandbox.path("mine")).unwrap();
    let found = sandbox.json("audit mine --out audit --cleaned copy");
    assert!(found["suspects"][0]["node"].as_str().unwrap().starts_with("<script>"));
    let page = sandbox.read("audit/audit.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
    assert_eq!(sandbox.read("copy/edges.csv"), sandbox.read("mine/edges.csv"));

    sandbox.refuses("audit mine --cleaned mine", 2, &["mine", "exists already"]);
    sandbox.refuses("audit mine --cleaned audit/../mine/new.npz", 2, &["never changed"]);
    sandbox.refuses("audit mine --out mine", 2, &["never changed"]);
}

#[test]
#[ignore = "needs Cora in CDCA_DATA_DIR"]
fn cora_is_clean_until_it_is_poisoned() {
    let data = std::path::absolute(std::env::var_os("CDCA_DATA_DIR").expect("CDCA_DATA_DIR is not set")).unwrap();
    let sandbox = Sandbox::new();
    assert_eq!(sandbox::json(sandbox.cdca("audit cora").env("CDCA_DATA_DIR", &data))["verdict"], "clean");
    sandbox::stdout(
        sandbox.cdca("export --dataset cora --set attack.features=valid --out x").env("CDCA_DATA_DIR", data),
    );
    assert_exposes(&sandbox.json("audit x/train.npz"), &read_json(&sandbox.path("x/manifest.json")));
}
