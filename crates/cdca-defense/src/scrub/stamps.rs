//! The search for stamps: columns that stand out together in labelled nodes of one class, and hardly anywhere else.
//!
//! Words of one topic also occur together, but as often in the nodes without a label, and many rows have nearly all.

use std::collections::{BTreeMap, HashSet};

use cdca_graph::{Features, Labels, Row};

use super::ScrubConfig;
use super::columns::UsualValues;

/// A row carries a stamp if it stands out in this share of the stamp's columns.
const CARRIED_SHARE: f32 = 0.8;
/// The least share of a stamp's carriers that the labelled nodes of one class must make up.
const HOST_SHARE: f32 = 0.75;
/// The most nodes of a class that a search starts from. It takes one host among them.
const MOST_STARTS: usize = 512;

/// The columns of a feature trigger.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Stamp {
    pub columns: Vec<usize>,
}

impl Stamp {
    pub fn is_on(&self, row: Row<'_>, usual: &UsualValues) -> bool {
        let marked = self.columns.iter().filter(|&&column| usual.stands_out(column, row.get(column)));
        is_most_of(marked.count(), self.columns.len())
    }
}

fn is_most_of(part: usize, whole: usize) -> bool {
    part as f32 >= CARRIED_SHARE * whole as f32
}

/// Which of some nodes stand out in which columns, both ways round. The nodes are numbered from 0.
struct Marks {
    by_node: Vec<Vec<usize>>,
    by_column: Vec<Vec<usize>>,
}

impl Marks {
    fn new(by_node: Vec<Vec<usize>>, width: usize) -> Self {
        let mut by_column = vec![Vec::new(); width];
        for (node, columns) in by_node.iter().enumerate() {
            columns.iter().for_each(|&column| by_column[column].push(node));
        }
        Self { by_node, by_column }
    }

    fn carriers(&self, columns: &[usize]) -> Vec<usize> {
        common_to_most(columns.iter().map(|&column| &self.by_column[column]), self.by_node.len())
    }

    fn shared_columns(&self, nodes: &[usize]) -> Vec<usize> {
        common_to_most(nodes.iter().map(|&node| &self.by_node[node]), self.by_column.len())
    }
}

/// The numbers below `bound` that are in most of the `lists`.
fn common_to_most<'a>(lists: impl ExactSizeIterator<Item = &'a Vec<usize>>, bound: usize) -> Vec<usize> {
    let (total, mut counts) = (lists.len(), vec![0; bound]);
    lists.flatten().for_each(|&number| counts[number] += 1);
    (0..bound).filter(|&number| is_most_of(counts[number], total)).collect()
}

pub(super) fn find(features: &Features, usual: &UsualValues, labelled: &Labels, least: ScrubConfig) -> Vec<Stamp> {
    let all = Marks::new(features.rows().map(|row| usual.marks(row)).collect(), features.width());
    let rarity = |nodes: &Vec<usize>| (features.nodes() as f32 / nodes.len().max(1) as f32).ln();
    let rarities = Vec::from_iter(all.by_column.iter().map(rarity));
    let mut classes: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    labelled.sorted().iter().for_each(|(node, class)| classes.entry(class).or_default().push(node));

    let mut stamps = Vec::new();
    for members in classes.values() {
        let of_class = Marks::new(members.iter().map(|&node| all.by_node[node].clone()).collect(), features.width());
        let starts = (0..members.len()).step_by(members.len().div_ceil(MOST_STARTS));
        let mut candidates = Vec::from_iter(starts.filter_map(|start| grow(&of_class, &rarities, start, least)));
        // A part of a stamp is a candidate too. The whole comes first, and leaves it no hosts.
        candidates.sort_by(|one, other| other.surprise.total_cmp(&one.surprise));
        let mut unexplained = HashSet::<usize>::from_iter(members.iter().copied());
        for candidate in candidates {
            let columns = of_class.shared_columns(&of_class.carriers(&candidate.columns));
            let carriers = all.carriers(&columns);
            let hosts = carriers.iter().filter(|node| unexplained.contains(node)).count();
            let is_large = columns.len() >= least.columns && hosts >= least.hosts;
            if is_large && hosts as f32 >= HOST_SHARE * carriers.len() as f32 {
                carriers.iter().for_each(|node| _ = unexplained.remove(node));
                stamps.push(Stamp { columns });
            }
        }
    }
    stamps
}

/// Columns that a group of nodes share.
struct StampCandidate {
    columns: Vec<usize>,
    /// Minus the logarithm of the chance of that, if all columns were independent.
    surprise: f32,
}

/// Grows a group from the node `start`, each time by the node that shares the rarest of the group's columns. It returns
/// the stage that chance explains least.
fn grow(marks: &Marks, rarities: &[f32], start: usize, least: ScrubConfig) -> Option<StampCandidate> {
    let mut columns = marks.by_node[start].clone();
    let mut overlaps = vec![0.0; marks.by_node.len()];
    let count = |overlaps: &mut [f32], columns: &[usize], sign: f32| {
        for &column in columns {
            marks.by_column[column].iter().for_each(|&node| overlaps[node] += sign * rarities[column]);
        }
    };
    count(&mut overlaps, &columns, 1.0);
    overlaps[start] = f32::NEG_INFINITY;

    let mut best: Option<StampCandidate> = None;
    for size in 2..=overlaps.len() {
        let nearest = (0..overlaps.len()).max_by(|&one, &other| overlaps[one].total_cmp(&overlaps[other]))?;
        overlaps[nearest] = f32::NEG_INFINITY;
        let is_shared = |column: &usize| marks.by_node[nearest].binary_search(column).is_ok();
        let (kept, lost): (Vec<_>, Vec<_>) = columns.into_iter().partition(is_shared);
        columns = kept;
        if columns.len() < least.columns {
            break;
        }
        count(&mut overlaps, &lost, -1.0);
        let surprise = (size - 1) as f32 * columns.iter().map(|&column| rarities[column]).sum::<f32>();
        if size >= least.hosts && best.as_ref().is_none_or(|best| surprise > best.surprise) {
            best = Some(StampCandidate { columns: columns.clone(), surprise });
        }
    }
    best
}
