//! What a table or a figure calls its methods, so that each says what was run.
//!
//! A name carries the settings in which its method departs from the defaults, but for those that have a column of
//! their own. Where that would be long, they move into notes below.

use std::collections::HashMap;

use cdca_eval::DataInfo;
use cdca_eval::store::StoredSweep;
use cdca_models::Source;

use crate::document::{Cell, Heading};
use crate::results::{Results, distinct};
use crate::series::{BUILD, DATASET, DEFENSE, ROLES, Series};
use crate::{ReportOptions, metric};

/// Departures of more characters go into a note.
const LONGEST_INLINE: usize = 36;
const EXTENSION_MARK: &str = "†";
const CAVEAT_MARK: &str = "‡";

type Departure<'a> = (&'a str, &'a str);

/// What all parts of one report have in common.
#[derive(Debug)]
pub struct Style<'a> {
    pub options: &'a ReportOptions,
    /// By name and fingerprint.
    data_names: HashMap<(&'a str, &'a str), String>,
    /// Every attack and defense, so that each looks the same in every figure.
    pub methods: Vec<&'a str>,
}

impl<'a> Style<'a> {
    pub fn new(sweeps: &'a [StoredSweep], options: &'a ReportOptions) -> Self {
        let cells = || sweeps.iter().flat_map(|sweep| &sweep.cells);
        let datasets = sweeps.iter().flat_map(|sweep| &sweep.datasets);
        let datasets = distinct(datasets.map(|data| (data.name.as_str(), data.fingerprint.as_str())));
        let mut paths = HashMap::new();
        for record in cells().flat_map(|cell| &cell.result) {
            paths.insert((&*record.data.name, &*record.data.fingerprint), record.config.dataset.as_str());
        }
        let mut data_names = HashMap::new();
        for &data @ (name, fingerprint) in &datasets {
            let namesakes = Vec::from_iter(datasets.iter().filter(|other| other.0 == name && **other != data));
            let own_path = paths.get(&data).filter(|path| namesakes.iter().all(|other| paths.get(other) != Some(path)));
            let shown = match own_path {
                _ if namesakes.is_empty() => options.called(name).into(),
                Some(path) => path.to_string(),
                None => format!("{} #{}", options.called(name), String::from_iter(fingerprint.chars().take(6))),
            };
            data_names.insert(data, shown);
        }
        let methods = cells().map(|cell| cell.attack.as_str()).chain(cells().map(|cell| cell.defense.as_str()));
        Self { options, data_names, methods: distinct(methods) }
    }

    /// Two data sets of one name are told apart by their paths, or else by their hashes.
    pub fn data_name(&self, data: &DataInfo) -> String {
        let name = self.data_names.get(&(&*data.name, &*data.fingerprint)).unwrap_or(&data.name);
        cdca_eval::marked_name(name, data.synthetic)
    }

    /// The header of a column that holds a role or a setting.
    pub fn heading(&self, key: &str) -> Heading {
        let usual = if key == DATASET { "data set" } else { key };
        let mut heading = Heading::new(usual);
        heading.words = self.options.names.get(key).cloned().unwrap_or(heading.words);
        heading
    }

    pub fn metric_heading(&self, key: &str) -> Heading {
        let words = self.options.names.get(key).cloned().unwrap_or_else(|| metric::words(key));
        Heading { key: key.into(), words }
    }
}

/// The names within one table or figure.
#[derive(Debug)]
pub struct Naming<'a> {
    style: &'a Style<'a>,
    results: Results<'a>,
    /// The roles and settings that have a column, an axis or the like.
    shown: Vec<String>,
    /// Departures that a note gives for all the results.
    shared: Vec<Departure<'a>>,
    /// The lists of departures that are too long for a name, by their mark.
    long_lists: Vec<String>,
}

impl<'a> Naming<'a> {
    pub fn new(style: &'a Style<'a>, results: &Results<'a>, shown: &[String]) -> Self {
        let mut naming =
            Self { style, results: results.clone(), shown: shown.to_vec(), shared: Vec::new(), long_lists: Vec::new() };
        for role in ROLES.into_iter().filter(|role| shown.iter().any(|key| key == role)) {
            if !naming.long_lists_of(role).is_empty() {
                naming.shared.extend(naming.common_to_all(role));
            }
            naming.long_lists.extend(naming.long_lists_of(role));
        }
        naming
    }

    fn long_lists_of(&self, role: &str) -> Vec<String> {
        let lists = self.results.iter().map(|series| listed(&prefixes(series, role), self.unshared(series, role)));
        distinct(lists.filter(|list| list.chars().count() > LONGEST_INLINE))
    }

    /// The departures that every series with such a setting has.
    fn common_to_all(&self, role: &str) -> Vec<Departure<'a>> {
        let mut common = distinct(self.results.iter().flat_map(|series| unshown(series, role, &self.shown)));
        common.retain(|&(key, value)| {
            let mut readers = self.results.iter().filter(|series| series.facts.contains_key(key));
            let has_several_readers = readers.clone().nth(1).is_some() || self.results.0.len() == 1;
            has_several_readers && readers.all(|series| series.fact(key) == value)
        });
        common
    }

    fn unshared(&self, series: &'a Series, role: &str) -> Vec<Departure<'a>> {
        let mut departures = unshown(series, role, &self.shown);
        departures.retain(|departure| !self.shared.contains(departure));
        departures
    }

    /// The name of a role, or the value of a setting, as a reader sees it.
    pub fn name(&self, series: &'a Series, key: &str) -> String {
        if !ROLES.contains(&key) {
            return series.fact(key).into();
        }
        let mut name = self.bare_name(series, key);
        name.extend(is_extension(series, key).then_some(EXTENSION_MARK));
        name.extend((key == DATASET && series.caveat().is_some()).then_some(CAVEAT_MARK));
        let list = listed(&prefixes(series, key), self.unshared(series, key));
        match self.long_lists.iter().position(|long| *long == list) {
            Some(at) => format!("{name} [{}]", at + 1),
            None => with_list(name, &list),
        }
    }

    /// The same with nothing left to a note.
    pub fn full_name(&self, series: &'a Series, key: &str) -> String {
        if !ROLES.contains(&key) {
            return series.fact(key).into();
        }
        let mut name =
            with_list(self.bare_name(series, key), &listed(&prefixes(series, key), unshown(series, key, &self.shown)));
        name.extend(is_extension(series, key).then_some(" (cdca extension)"));
        name.extend((key == DATASET && series.caveat().is_some()).then_some(" (shows nothing)"));
        name
    }

    pub fn cell(&self, series: &'a Series, key: &str) -> Cell {
        Cell::Name { shown: self.name(series, key), full: self.full_name(series, key) }
    }

    /// Several facts in a row, as in `gta, prune, budget = 30`.
    pub fn phrase(&self, series: &'a Series, keys: &[String]) -> String {
        let part = |key: &String| match ROLES.contains(&key.as_str()) {
            true => self.name(series, key),
            false => format!("{} = {}", self.style.options.called(key), series.fact(key)),
        };
        Vec::from_iter(keys.iter().filter(|key| series.facts.contains_key(*key)).map(part)).join(", ")
    }

    fn bare_name(&self, series: &Series, role: &str) -> String {
        let options = self.style.options;
        if role == DATASET {
            return self.style.data_name(series.data());
        }
        let links = || Vec::from_iter(series.fact(role).split(',').map(|link| options.called(link))).join(",");
        let name = options.names.get(series.fact(role)).cloned().unwrap_or_else(links);
        match series.label().filter(|_| series.label_role == role) {
            Some(label) => format!("{name}, {}", options.called(label)),
            None => name,
        }
    }

    /// All that a reader must know of the results and that their names leave out.
    pub fn notes(&self) -> Vec<String> {
        let Some(first) = self.results.first() else { return Vec::new() };
        let mut notes = Vec::new();
        let caveat = self.results.iter().find_map(Series::caveat);
        notes.extend(caveat.map(|caveat| format!("{CAVEAT_MARK} {caveat}")));
        for role in ROLES.into_iter().filter(|role| !self.shown.iter().any(|key| key == role)) {
            notes.push(format!("{}: {}.", self.style.heading(role).words, self.name(first, role)));
        }
        if !self.shared.is_empty() {
            notes.push(format!("Wherever they apply: {}.", listed(&[], self.shared.clone())));
        }
        notes.extend(self.long_lists.iter().enumerate().map(|(at, list)| format!("[{}] {list}.", at + 1)));
        if self.results.iter().any(|series| ROLES.iter().any(|role| is_extension(series, role))) {
            notes.push(format!("{EXTENSION_MARK} An extension by the cdca project, from no published paper."));
        }
        if !self.shown.iter().any(|key| key == BUILD) {
            notes.extend(several_builds(self.results.iter()));
        }
        notes
    }
}

/// The note for results that do not all come from one build.
pub fn several_builds<'a>(all: impl Iterator<Item = &'a Series<'a>>) -> Option<String> {
    let builds = distinct(all.flat_map(|series| &series.runs).map(|run| run.build()));
    (builds.len() > 1).then(|| format!("These results come from {} builds: {}.", builds.len(), builds.join(", ")))
}

/// What sets one value of `key` apart from the others, in a place where `shown` have their own columns.
pub fn identity<'a>(series: &'a Series, key: &str, shown: &[String]) -> (&'a str, Option<&'a str>, Vec<Departure<'a>>) {
    let detail = match key {
        DATASET => Some(series.data().fingerprint.as_str()),
        _ => series.label().filter(|_| series.label_role == key),
    };
    (series.fact(key), detail, unshown(series, key, shown))
}

/// Whether the results differ in `key`, beyond the settings that are `shown`.
pub fn varies(results: &Results, key: &str, shown: &[String]) -> bool {
    results.split(|series| identity(series, key, shown)).len() > 1
}

fn unshown<'a>(series: &'a Series, role: &str, shown: &[String]) -> Vec<Departure<'a>> {
    series.departures_of(role).filter(|(key, _)| !shown.iter().any(|column| column == key)).collect()
}

fn is_extension(series: &Series, role: &str) -> bool {
    series.methods(role).any(|(_, source)| matches!(source, Source::Extension))
}

/// What the keys beside a name need not repeat: `defense.prune.` beside `prune`, and `defense.` beside a chain.
fn prefixes(series: &Series, role: &str) -> [String; 2] {
    let own = if role == DEFENSE { format!("{role}.{}.", series.fact(role)) } else { format!("{role}.") };
    [own, format!("{role}.")]
}

/// As in `beta = 2, rounds = 100`.
fn listed(prefixes: &[String], departures: Vec<Departure>) -> String {
    let mut assignments = Vec::new();
    for (key, value) in departures {
        let short = prefixes.iter().find_map(|prefix| key.strip_prefix(prefix));
        assignments.push(format!("{} = {value}", short.unwrap_or(key)));
    }
    assignments.join(", ")
}

fn with_list(name: String, list: &str) -> String {
    if list.is_empty() { name } else { format!("{name} ({list})") }
}
