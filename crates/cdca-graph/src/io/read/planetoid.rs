//! The `ind.NAME.*` files of Yang, Cohen and Salakhutdinov (2016).

use std::fs;
use std::path::Path;

use crate::io::read::array::{self, Array};
use crate::io::read::classes::{NodeClasses, one_hot};
use crate::io::read::number_file::NumberFile;
use crate::io::read::parts::Parts;
use crate::io::read::pickle::{Pickle, Value};
use crate::io::read::{Fault, ensure, fault, parse_file};
use crate::memory::ensure_fits;
use crate::{Csr, LoadError, limits};

/// The public split validates on this many nodes after the training nodes.
const VALIDATION_NODES: usize = 500;

/// Feature rows with their labels.
struct LabelledRows {
    features: Csr,
    labels: Vec<Option<usize>>,
    classes: usize,
}

/// `stem` is `ind.NAME`.
pub(super) fn read(folder: &Path, stem: &str) -> Result<Parts, LoadError> {
    let file = |part: &str| folder.join(format!("{stem}.{part}"));
    let rows = |x: &str, y: &str| -> Result<LabelledRows, LoadError> {
        let features = unpickle(&file(x), "a sparse matrix", sparse_matrix)?;
        let (labels, classes) = unpickle(&file(y), "an array", labels)?;
        if labels.len() != features.rows() {
            let (found, rows) = (labels.len(), features.rows());
            return Err(fault!("has {found} rows, but {stem}.{x} has {rows}").in_file(&file(y)));
        }
        Ok(LabelledRows { features, labels, classes })
    };
    let (known, test) = (rows("allx", "ally")?, rows("tx", "ty")?);
    let training_nodes = unpickle(&file("y"), "an array", labels)?.0.len();
    let (listed_nodes, ends) = unpickle(&file("graph"), "a dictionary of neighbour lists", neighbours)?;
    let test_nodes = parse_file(&file("test.index"), |path| NumberFile::open(path)?.list::<u32>(test.labels.len()))?;

    parse_file(folder, |_| {
        let test_nodes = Vec::from_iter(test_nodes.iter().map(|&node| node as usize));
        let (width, classes, first_test) = (known.features.width(), known.classes, known.labels.len());
        ensure!(
            (test.features.width(), test.classes) == (width, classes) && training_nodes <= first_test,
            "holds {stem}.* files that differ in their features or classes: they come from different data sets"
        );
        let mut sources: Vec<_> = (0..first_test).map(|row| Some((&known, row))).collect();
        for (row, &node) in test_nodes.iter().enumerate() {
            ensure!(node < listed_nodes, "{stem}.test.index lists node {node}, but the graph has {listed_nodes} nodes");
            sources.resize(sources.len().max(node + 1), None);
            ensure!(sources[node].replace((&test, row)).is_none(), "{stem}.test.index gives node {node} a second row");
        }
        let mut features = Csr::with_capacity(width, known.features.values().len() + test.features.values().len());
        for source in &sources {
            features.push_row(source.iter().flat_map(|(rows, row)| rows.features.entries(*row)));
        }
        let labels = sources.iter().map(|source| source.and_then(|(rows, row)| rows.labels[row])).collect();
        let names = (0..classes).map(|class| class.to_string()).collect();
        let validation = training_nodes..first_test.min(training_nodes + VALIDATION_NODES);
        let split = Some([(0..training_nodes).collect(), validation.collect(), test_nodes]);
        Ok(Parts { ends, split, ..Parts::new(features.into(), NodeClasses::declared(labels, names)) })
    })
}

/// `None` if the pickle holds another kind of thing.
type Found<T> = Option<Result<T, Fault>>;

fn unpickle<T>(path: &Path, kind: &str, find: for<'a> fn(&Pickle<'a>, Value<'a>) -> Found<T>) -> Result<T, LoadError> {
    parse_file(path, |path| {
        let size = fs::metadata(path)?.len();
        limits::PICKLE_BYTES.check(usize::try_from(size).unwrap_or(usize::MAX))?;
        ensure_fits(4 * size, "reading this pickle")?;
        let bytes = fs::read(path)?;
        let (pickle, root) = Pickle::parse(&bytes)?;
        find(&pickle, root).ok_or_else(|| fault!("does not hold {kind}"))?
    })
}

fn index(value: &Value<'_>) -> Option<u32> {
    if let Value::Int(number) = *value { number.try_into().ok() } else { None }
}

fn array<'a>(pickle: &Pickle<'a>, value: Value<'a>) -> Found<Array<&'a [u8]>> {
    let &[_, shape, dtype, Value::Int(fortran), Value::Bytes(data)] = pickle.state(value)? else { return None };
    let (&[Value::Bytes(kind)], &[_, Value::Bytes(order), ..]) = (pickle.items(dtype)?, pickle.state(dtype)?) else {
        return None;
    };
    let dtype = str::from_utf8(&[order, kind].concat()).ok()?.parse().ok()?;
    let shape = pickle.items(shape)?.iter().map(|side| Some(index(side)? as usize)).collect::<Option<_>>()?;
    Some(Array::new(dtype, shape, fortran != 0, data, data.len() as u64))
}

fn sparse_matrix<'a>(pickle: &Pickle<'a>, root: Value<'a>) -> Found<Csr> {
    let fields = pickle.state(root)?.as_chunks().0;
    let field = |name: &[u8]| fields.iter().find(|[key, _]| *key == Value::Bytes(name)).map(|&[_, value]| value);
    let shape: Vec<u32> = pickle.items(field(b"_shape")?)?.iter().map(index).collect::<Option<_>>()?;
    let part = |name: &[u8]| array(pickle, field(name)?);
    let (indptr, indices, data) = (part(b"indptr")?, part(b"indices")?, part(b"data")?);
    let join = || array::csr(&shape, indptr?.indices()?, indices?.indices()?, data?.floats()?);
    Some(join())
}

/// The labels, and the number of classes.
fn labels<'a>(pickle: &Pickle<'a>, root: Value<'a>) -> Found<(Vec<Option<usize>>, usize)> {
    Some(array(pickle, root)?.and_then(|array| {
        let (rows, classes) = array.sides()?;
        ensure_fits(16 * limits::NODES.check(rows)? as u64, "the list of labels")?;
        Ok((one_hot(&array.floats()?, classes)?, classes))
    }))
}

/// The number of nodes, and the ends of the edges.
fn neighbours<'a>(pickle: &Pickle<'a>, root: Value<'a>) -> Found<(usize, Vec<u32>)> {
    let lists = Some(pickle.items(root)?.as_chunks().0).filter(|lists| !lists.is_empty())?;
    let mut ends = Vec::new();
    for [node, list] in lists {
        for neighbour in pickle.items(*list)? {
            ends.extend([index(node)?, index(neighbour)?]);
        }
        // One long list shared by all nodes would make a small file unfold without bound.
        if let Err(fault) = limits::PICKLE_STEPS.check(ends.len() / 2) {
            return Some(Err(fault));
        }
    }
    Some(Ok((lists.len(), ends)))
}
