use std::io::Write;

use cdca_eval::{Config, Data, Registry, Settings};
use cdca_graph::Norm;
use serde_json::json;

use crate::result_table::text_table;
use crate::run_args::load;
use crate::run_output::data_name;

#[derive(clap::Args)]
#[command(
    after_help = "A path is a folder with nodes.csv (id, label, features) and edges.csv (source, target), an npz file,
or a LINQS, Planetoid or OGB folder.

Examples:
  cdca inspect cora
  cdca inspect my-graph/ --json"
)]
pub struct Inspect {
    /// A data set from `cdca list`, or the path of your own
    #[arg(value_name = "NAME|PATH")]
    dataset: String,
    /// Print one JSON object instead of a table
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn execute(self, out: &mut impl Write) -> anyhow::Result<()> {
        let data = Data::from(load(&self.dataset)?);
        let (dataset, info) = (data.raw(), data.info());
        let Config { attack, normalize, .. } = Config::resolve(&Registry::default(), &Settings::default(), dataset)?;
        let (adjacency, labels) = (dataset.graph.adjacency(), &dataset.labels);
        let degrees = (0..info.nodes).map(|node| adjacency.degree(node));
        let (isolated, max_degree) =
            (degrees.clone().filter(|&degree| degree == 0).count(), degrees.max().unwrap_or(0));
        let unlabelled = labels.iter().filter(|label| label.is_none()).count();
        let homophily = dataset.homophily();
        let classes = Vec::from_iter(dataset.class_names.iter().zip(dataset.class_sizes()));
        let split = dataset.split.as_ref().map(|split| [&split.train, &split.validation, &split.test].map(Vec::len));
        let normalize = match data.norm(normalize) {
            Some(Norm::L1) => "l1",
            Some(Norm::L2) => "l2",
            None => "none",
        };

        if self.json {
            let classes = Vec::from_iter(classes.iter().map(|(name, nodes)| json!({ "name": name, "nodes": nodes })));
            let facts = json!({
                "name": info.name, "synthetic": info.synthetic, "fingerprint": info.fingerprint,
                "nodes": info.nodes, "edges": info.edges, "features": info.features, "classes": info.classes,
                "unlabelled": unlabelled, "isolated": isolated, "max_degree": max_degree, "homophily": homophily,
                "class_sizes": classes,
                "split": split.map(|[train, validation, test]| json!({ "train": train, "validation": validation, "test": test })),
                "defaults": { "budget": attack.budget, "target_class": attack.target_class, "normalize": normalize },
                "notes": dataset.notes,
            });
            return Ok(writeln!(out, "{facts:#}")?);
        }
        let alike =
            if homophily.is_nan() { String::new() } else { format!(", {:.0}% within a class", 100.0 * homophily) };
        let split = split.map_or("none".into(), |[train, validation, test]| {
            format!("{train} train, {validation} validation, {test} test; --set split.preset=given uses it")
        });
        let defaults = format!("budget {}, target class {}, normalize {normalize}", attack.budget, attack.target_class);
        let facts = [
            ("nodes", format!("{} ({unlabelled} without a label, {isolated} without an edge)", info.nodes)),
            ("edges", format!("{} (undirected{alike}, at most {max_degree} at a node)", info.edges)),
            ("features", info.features.to_string()),
            ("classes", info.classes.to_string()),
            ("own split", split),
            ("run defaults", defaults),
        ];
        let facts = text_table(facts.map(|(what, value)| [what.into(), value]));
        let classes = text_table(classes.iter().map(|(name, nodes)| [name.to_string(), nodes.to_string()]));
        writeln!(out, "{}\n{facts}\n\nNodes in each class\n{classes}", data_name(&info.name, info.synthetic))?;
        let notes = if dataset.notes.is_empty() { "Nothing was dropped.".into() } else { dataset.notes.join("\n") };
        Ok(writeln!(out, "\n{notes}")?)
    }
}
