//! What another model predicted.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use crate::io::cell::{is_among, unescape_cell};
use crate::io::read::array::{Array, MAGIC};
use crate::io::read::classes::written_number;
use crate::io::read::decimals::Decimals;
use crate::io::read::node_ids::NodeIds;
use crate::io::read::table::TextTable;
use crate::io::read::{Fault, ensure, fault, parse_file, shown};
use crate::{Dataset, LoadError, Matrix, find_class};

const IDS: &[&str] = &["id", "node", "node_id"];
const PREDICTIONS: &[&str] = &["prediction", "predictions", "pred", "predicted", "y_pred"];
/// Beside another column, one of these may just as well hold the truth.
const LABELS: &[&str] = &["class", "label", "y"];
const NEEDS_HEADER: &str = "a table with a column of nodes needs the header id,prediction";

/// Reads one predicted class for each node of `dataset`, in its order, as indices into its `class_names`.
///
/// The file is a `.npy` array or a table. A node has either its class (the index as in `y`, or in text its name)
/// or one score for each class, of which the largest wins. A table may have a header, which may name the class of each
/// score. With the columns `id` and `prediction`, its rows may come in any order.
pub fn read_predictions(path: impl AsRef<Path>, dataset: &Dataset) -> Result<Vec<usize>, LoadError> {
    parse_file(path.as_ref(), |path| {
        ensure!(path.metadata()?.is_file(), "is not a plain file: save the predictions in one");
        let mut file = BufReader::new(File::open(path)?);
        let bytes = file.get_ref().metadata()?.len();
        let predictions = if file.fill_buf()?.starts_with(MAGIC) {
            from_array(Array::from_npy(file, bytes)?, dataset)
        } else if let Ok(table) = TextTable::with_header(path, &[IDS, &[PREDICTIONS, LABELS].concat()]) {
            by_id(table, dataset)
        } else {
            in_order(TextTable::without_header(path, b";\t, ")?, dataset)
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

fn in_order(mut table: TextTable, dataset: &Dataset) -> Result<Vec<usize>, Fault> {
    let (nodes, is_spaced) = (dataset.graph.nodes(), table.separator == b' ');
    let (mut predictions, mut decimals, mut is_first) = (Vec::new(), Decimals::new(table.separator, false), true);
    let (mut columns, mut has_index, mut first_cells) =
        (Vec::from_iter(0..dataset.class_names.len()), false, HashSet::new());
    table.for_each(|cells| {
        let width = (0..cells.len()).rposition(|at| !cells.get(at).is_empty()).map_or(0, |last| last + 1);
        let mut row = Vec::from_iter((0..width).map(|at| cells.get(at)));
        let named = |row: &[&str]| class_named(&row.join(" "), dataset);
        if std::mem::take(&mut is_first) && named(&row).is_err() && is_header(&row) {
            // pandas and R put row numbers first, in a column without a name.
            has_index = row[0].is_empty();
            columns = classes_of_columns(&row[usize::from(has_index)..], dataset)?;
            return Ok(());
        }
        if has_index {
            let index = written_number(row.remove(0)).and_then(|index| index.checked_sub(predictions.len() as i64));
            first_cells.insert(index);
            ensure!(matches!(index, Some(0 | 1)) && first_cells.len() == 1, "{NEEDS_HEADER}");
        }
        let hint = "if its first line is a header, delete that";
        ensure!(predictions.len() < nodes, "has more predictions than {} has nodes: {hint}", dataset.name);
        if row.len() == 1 || (is_spaced && named(&row).is_ok()) {
            predictions.push(named(&row)?);
            return Ok(());
        }
        expect_scores(row.len(), dataset)?;
        let mut scores = vec![0.0; row.len()];
        for (cell, &class) in row.iter().zip(&columns) {
            scores[class] = decimals.parse(cell, cells.line).map_err(|fault| fault.within("a score"))?;
        }
        first_cells.extend(written_number(row[0]).filter(|_| !has_index).map(Some));
        predictions.extend(Matrix::new(1, row.len(), scores)?.argmax());
        Ok(())
    })?;
    // Rows of "node, class" would pass for the scores of two classes.
    ensure!(first_cells.len() < nodes.max(3), "the first column seems to number the nodes: {NEEDS_HEADER}");
    decimals.finish().map(|()| predictions)
}

fn is_header(row: &[&str]) -> bool {
    row[0].is_empty() || row.iter().all(|cell| cell.replace(',', ".").parse::<f64>().is_err())
}

/// The class of each column of scores: the one whose name ends its header, or else their own order.
fn classes_of_columns(header: &[&str], dataset: &Dataset) -> Result<Vec<usize>, Fault> {
    let in_order = Vec::from_iter(0..dataset.class_names.len());
    if header.len() == 1 {
        return Ok(in_order);
    }
    let is_no_score = |cell: &&str| [IDS, PREDICTIONS, LABELS].iter().any(|names| is_among(cell, names));
    let names = Vec::from_iter(dataset.class_names.iter().map(|name| name.to_lowercase()));
    let class_of = |cell: &&str| {
        let cell = cell.to_lowercase();
        in_order.iter().copied().filter(|&class| cell.ends_with(&names[class])).max_by_key(|&class| names[class].len())
    };
    let named = Vec::from_iter(header.iter().filter_map(class_of));
    if named.len() == header.len() && HashSet::<_>::from_iter(&named).len() == names.len() {
        return Ok(named);
    }
    ensure!(!header.iter().any(is_no_score), "expected one column of predictions, or the header id,prediction");
    expect_scores(header.len(), dataset)?;
    let mentions_class = |cell: &&str| names.iter().any(|name| name.len() > 1 && cell.to_lowercase().contains(name));
    let is_plain = named.is_empty() && !header.iter().any(mentions_class);
    ensure!(is_plain, "the header must name each class once: {}", shown(&dataset.class_names.join(",")));
    Ok(in_order)
}

fn by_id(mut table: TextTable, dataset: &Dataset) -> Result<Vec<usize>, Fault> {
    let nodes = dataset.graph.nodes();
    let ids = NodeIds::of(dataset);
    let has_two_columns = table.header.iter().filter(|name| !name.is_empty()).count() == 2;
    let class = table.column(PREDICTIONS)?.or(table.column(LABELS)?.filter(|_| has_two_columns));
    let (id, class) = table.column(IDS)?.zip(class).ok_or_else(|| fault!("has no column called prediction"))?;
    let hint = if dataset.node_names.is_none() { ": its nodes go by their row, from 0" } else { "" };
    let mut predictions = vec![None; nodes];
    table.for_each(|cells| {
        let id = cells.get(id);
        let node = ids.find(id).ok_or_else(|| fault!("{} has no node {}{hint}", dataset.name, shown(id)))?;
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
    let named = [text, unescape_cell(text)].into_iter().find_map(|name| find_class(&dataset.class_names, name));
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
    // No index is negative, so this can only be the class -1.
    if let Some(class) = (number < 0.0).then(|| find_class(&dataset.class_names, &number.to_string())).flatten() {
        return Ok(class);
    }
    let (class, classes) = (number as usize, dataset.class_names.len());
    ensure!(class as f64 == number && class < classes, "holds {number}, but classes are whole numbers below {classes}");
    Ok(class)
}
