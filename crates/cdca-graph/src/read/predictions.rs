//! What another model predicted.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use crate::cell::{is_among, unescape_cell};
use crate::read::array::{Array, MAGIC};
use crate::read::classes::whole_number;
use crate::read::decimals::Decimals;
use crate::read::table::{Cells, Table};
use crate::read::{Fault, ensure, fault, parse_file, shown};
use crate::{Dataset, LoadError, Matrix};

const CLASS_COLUMNS: &[&str] = &["prediction", "predictions", "pred", "predicted", "class", "label", "y"];

/// Reads one predicted class for each node of `dataset`, in its order, as indices into its `class_names`.
///
/// The file is a `.npy` array or a table. A node has either its class (the index as in `y`, or in text its name)
/// or one score for each class, of which the largest wins. A table may have a header; with the columns `id` and
/// `prediction`, its rows may come in any order.
pub fn read_predictions(path: impl AsRef<Path>, dataset: &Dataset) -> Result<Vec<usize>, LoadError> {
    parse_file(path.as_ref(), |path| {
        let mut file = BufReader::new(File::open(path)?);
        let bytes = file.get_ref().metadata()?.len();
        let predictions = if file.fill_buf()?.starts_with(MAGIC) {
            from_array(Array::from_npy(file, bytes)?, dataset)
        } else if let Ok(table) = Table::with_header(path, &[&["id"], CLASS_COLUMNS]) {
            by_id(table, dataset)
        } else {
            in_order(Table::without_header(path, b";\t, ")?, dataset)
        }?;
        expect_nodes(predictions.len(), dataset).map(|()| predictions)
    })
}

fn expect_nodes(found: usize, dataset: &Dataset) -> Result<(), Fault> {
    let nodes = dataset.graph.nodes();
    ensure!(found == nodes, "has {found} predictions, but {} has {nodes} nodes", dataset.name);
    Ok(())
}

fn from_array(array: Array<BufReader<File>>, dataset: &Dataset) -> Result<Vec<usize>, Fault> {
    expect_nodes(array.shape.first().copied().unwrap_or(1), dataset)?;
    match array.shape[..] {
        [_] if array.is_text() => array.names()?.iter().map(|name| class_named(name, dataset)).collect(),
        [rows, width] if width != 1 => {
            expect_scores(width, dataset)?;
            let scores = array.floats()?;
            ensure!(!scores.iter().any(|score| score.is_nan()), "holds a score that is NaN");
            Ok(Matrix::new(rows, width, scores)?.argmax())
        }
        _ => array.numbers(|number| class_at(number, dataset)),
    }
}

fn in_order(mut table: Table, dataset: &Dataset) -> Result<Vec<usize>, Fault> {
    let (mut predictions, mut decimals, mut is_first) = (Vec::new(), Decimals::new(table.separator), true);
    let is_spaced = table.separator == b' ';
    table.for_each(|cells| {
        let row = Vec::from_iter((0..cells.len()).map(|at| cells.get(at)));
        let whole_line = row.join(" ");
        let named = class_named(whole_line.trim(), dataset);
        if std::mem::take(&mut is_first) && named.is_err() && is_header(&cells)? {
            return Ok(());
        }
        ensure!(predictions.len() < dataset.graph.nodes(), "has more predictions than {} has nodes", dataset.name);
        if row.len() == 1 || (is_spaced && named.is_ok()) {
            predictions.push(named?);
        } else {
            expect_scores(row.len(), dataset)?;
            let scores: Vec<_> = row.iter().map(|cell| decimals.parse(cell, cells.line)).collect::<Result<_, _>>()?;
            // Rows of "node, class" would pass for the scores of two classes.
            let counts_nodes = predictions.len() > 1 && whole_number(row[0]) == Some(predictions.len() as i64);
            ensure!(!counts_nodes, "the first column seems to number the nodes: give it the header id,prediction");
            predictions.extend(Matrix::new(1, row.len(), scores)?.argmax());
        }
        Ok(())
    })?;
    decimals.finish().map(|()| predictions)
}

fn is_header(cells: &Cells) -> Result<bool, Fault> {
    let is_word = |at| cells.get(at).replace(',', ".").parse::<f64>().is_err();
    let has_ids = cells.len() > 1 && is_among(cells.get(0), &["", "id", "node"]);
    ensure!(!has_ids, "a table with a column of nodes needs the header id,prediction");
    Ok((0..cells.len()).all(is_word))
}

fn by_id(mut table: Table, dataset: &Dataset) -> Result<Vec<usize>, Fault> {
    let nodes = dataset.graph.nodes();
    let numbers: std::collections::HashMap<_, _> = (0..nodes).map(|node| (dataset.node_name(node), node)).collect();
    let (id, class) =
        table.column(&["id"])?.zip(table.column(CLASS_COLUMNS)?).ok_or_else(|| fault!("has no header"))?;
    let mut predictions = vec![None; nodes];
    table.for_each(|cells| {
        let id = unescape_cell(cells.get(id));
        let node = *numbers.get(id).ok_or_else(|| fault!("{} has no node {}", dataset.name, shown(id)))?;
        let earlier = predictions[node].replace(class_named(cells.get(class), dataset)?);
        ensure!(earlier.is_none(), "node {} has a second prediction", shown(id));
        Ok(())
    })?;
    let absent = |node| fault!("has no prediction for node {}", shown(&dataset.node_name(node)));
    (0..nodes).map(|node| predictions[node].ok_or_else(|| absent(node))).collect()
}

fn expect_scores(found: usize, dataset: &Dataset) -> Result<(), Fault> {
    let classes = dataset.class_names.len();
    ensure!(found == classes, "has {found} scores for a node, but {} has {classes} classes", dataset.name);
    Ok(())
}

fn class_named(text: &str, dataset: &Dataset) -> Result<usize, Fault> {
    let named = dataset.class_names.iter().position(|name| name == text || name == unescape_cell(text));
    let Some(number) = text.parse::<f64>().ok().filter(|number| number.is_finite()) else {
        return named.ok_or_else(|| fault!("{} is not a class of {}", shown(text), dataset.name));
    };
    match (class_at(number, dataset), named) {
        (Ok(index), Some(named)) if index != named => {
            Err(fault!("{number} is the name of one class and the index of another: save the indices as a .npy file"))
        }
        (index, named) => named.map_or(index, Ok),
    }
}

fn class_at(number: f64, dataset: &Dataset) -> Result<usize, Fault> {
    let (class, classes) = (number as usize, dataset.class_names.len());
    ensure!(class as f64 == number && class < classes, "holds {number}, but classes are whole numbers below {classes}");
    Ok(class)
}
