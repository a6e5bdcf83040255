use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::io::read::are_plain_feature_names;
use crate::io::write::atomic::{Contents, cannot_write, write_together};
use crate::io::write::split_parts;
use crate::{Dataset, SYNTHETIC_MARKER, escape_cell};

/// Writes a data set as `nodes.csv` and `edges.csv` in `folder`, with a `SYNTHETIC` file if it is generated.
///
/// A new folder appears whole or not at all. The format has no list of classes, so they are numbered anew when the
/// folder is read.
pub fn write_csv_folder(dataset: &Dataset, folder: impl AsRef<Path>) -> io::Result<()> {
    dataset.check().map_err(io::Error::other)?;
    let folder = folder.as_ref();
    // The mark comes first and goes last, so that an interruption cannot leave generated data without it.
    let files: [(&str, Contents); 3] = [
        (SYNTHETIC_MARKER, &|file| writeln!(file, "This graph is generated, in whole or in part.")),
        ("edges.csv", &|file| write_edges(dataset, file)),
        ("nodes.csv", &|file| write_nodes(dataset, file)),
    ];
    let needed = if dataset.synthetic { &files[..] } else { &files[1..] };
    write_together(folder, needed).map_err(|error| cannot_write(folder, error))?;
    let marker = folder.join(SYNTHETIC_MARKER);
    if !dataset.synthetic && marker.exists() { fs::remove_file(marker) } else { Ok(()) }
}

fn write_nodes(dataset: &Dataset, file: impl Write) -> io::Result<()> {
    let (features, parts) = (dataset.graph.features(), split_parts(dataset));
    let mut table = csv::Writer::from_writer(file);
    let named = ["id", "label"].into_iter().chain(parts.as_ref().map(|_| "split")).map(str::to_owned);
    table.write_record(named.chain(feature_header(dataset)))?;
    for (node, label) in dataset.labels.iter().enumerate() {
        table.write_field(id(dataset, node))?;
        table.write_field(&*label.map(|class| escape_cell(&dataset.class_names[class])).unwrap_or_default())?;
        if let Some(parts) = &parts {
            table.write_field(parts[node].map_or("", |part| ["train", "validation", "test"][part]))?;
        }
        for value in features.to_matrix(&[node]).into_values() {
            if value == 0.0 { table.write_field("0") } else { table.write_field(value.to_string()) }?;
        }
        table.write_record(None::<&str>)?;
    }
    table.flush()
}

/// The user's names, unless the reader would take one of them for something else, such as the label.
fn feature_header(dataset: &Dataset) -> Vec<String> {
    match &dataset.feature_names {
        Some(names) if are_plain_feature_names(names) => names.iter().map(|name| escape_cell(name).into()).collect(),
        _ => (0..dataset.graph.features().width()).map(|column| format!("x{column}")).collect(),
    }
}

fn write_edges(dataset: &Dataset, file: impl Write) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(file);
    table.write_record(["source", "target"])?;
    dataset.graph.adjacency().edges().try_for_each(|(a, b)| table.write_record([id(dataset, a), id(dataset, b)]))?;
    table.flush()
}

fn id(dataset: &Dataset, node: usize) -> String {
    escape_cell(&dataset.node_name(node)).into_owned()
}
