//! A sweep's file, and the points that its grids span.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use toml::{Table, Value};

use crate::config::{parse_toml, parse_toml_file};
use crate::{EvalError, Settings};

/// Far more configs than can be run, and few enough to check at once.
const MOST_POINTS: usize = 100_000;

/// Base settings, grids and variants.
#[derive(Debug, Clone)]
pub struct Sweep {
    pub(super) name: String,
    pub(super) title: String,
    pub(super) is_quick: bool,
    base: SettingsBlock,
    variants: Vec<(Option<String>, SettingsBlock)>,
    quick: SettingsBlock,
    overrides: Settings,
}

/// Settings, and a list of values for each key of a grid.
#[derive(Debug, Clone, Default)]
struct SettingsBlock {
    settings: Settings,
    grid: BTreeMap<String, Vec<Value>>,
}

/// One config of a sweep, with all its seeds.
#[derive(Debug, Clone)]
pub struct Point {
    /// The label of its variant.
    pub label: Option<String>,
    /// All that the file and the flags set for it.
    pub settings: Settings,
    /// The part of `settings` that a grid chose.
    pub axes: Settings,
    /// Its variant's place in the file.
    variant: usize,
}

/// Where a setting of a point was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SettingPlace {
    Base,
    Variant(usize),
    Quick,
    Flags,
}

impl Sweep {
    /// Reads a TOML file. Without a `name`, the sweep is called after the file.
    pub fn from_file(path: &Path) -> Result<Self, EvalError> {
        parse_toml_file(path, |table| Self::from_table(&path.file_stem().unwrap_or_default().to_string_lossy(), table))
    }

    /// Reads TOML text. Without a `name`, the sweep is called `sweep`.
    pub fn from_toml(text: &str) -> Result<Self, EvalError> {
        Self::from_table("sweep", parse_toml(text)?)
    }

    /// Reads the table of a file. Without a `name`, the sweep is called `default_name`.
    pub fn from_table(default_name: &str, mut table: Table) -> Result<Self, EvalError> {
        if table.is_empty() {
            return Err(EvalError::Syntax("has no settings and no grid".into()));
        }
        let name = take(&mut table, "name", "text")?.unwrap_or_else(|| default_name.to_owned());
        if name.is_empty() || name.contains(['/', '\\', '\0']) {
            return Err(EvalError::Syntax(format!("name must be usable as a file's name, but it is {name:?}")));
        }
        let variant = |mut table| Ok((take(&mut table, "label", "text")?, SettingsBlock::new(table)?));
        let mut variants: Vec<Table> = take(&mut table, "variant", "[[variant]] tables")?.unwrap_or_default();
        variants.resize(variants.len().max(1), Table::new());
        Ok(Self {
            title: take(&mut table, "title", "text")?.unwrap_or_else(|| name.clone()),
            name,
            is_quick: false,
            variants: variants.into_iter().map(variant).collect::<Result<_, EvalError>>()?,
            quick: SettingsBlock::new(take(&mut table, "quick", "a table")?.unwrap_or_default())?,
            base: SettingsBlock::new(table)?,
            overrides: Settings::default(),
        })
    }

    /// Its name, which its results are stored under.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its heading in a report.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// This sweep with its `[quick]` table laid on top, and `demo` for every data set.
    pub fn quick(self) -> Self {
        Self { is_quick: true, ..self }
    }

    /// This sweep with `settings` in every cell, whatever its grids and variants say.
    pub fn with(self, settings: &Settings) -> Self {
        Self { overrides: self.overrides.and(settings), ..self }
    }

    /// With `seeds = 0`, a sweep only describes its data sets.
    pub(super) fn has_runs(&self) -> bool {
        !self.base.settings.iter().any(|setting| setting == ("seeds", &Value::Integer(0)))
    }

    /// Every distinct point, variant by variant.
    pub fn points(&self) -> Result<Vec<Point>, EvalError> {
        let mut last = SettingsBlock { settings: self.overrides.clone(), ..SettingsBlock::default() };
        if self.is_quick {
            last.settings.set("dataset", "demo");
        }
        if !self.has_runs() {
            last.settings.set("seeds", 1);
        }
        let mut points = Vec::new();
        for (place, (label, variant)) in self.variants.iter().enumerate() {
            let blocks = [variant].into_iter().chain(self.is_quick.then_some(&self.quick)).chain([&last]);
            let grid = blocks.clone().fold(self.base.clone(), SettingsBlock::under).grid;
            let later = blocks.fold(SettingsBlock::default(), SettingsBlock::under).settings;
            let size = grid.values().fold(1, |size: usize, values| size.saturating_mul(values.len()));
            if size > MOST_POINTS - points.len() {
                return Err(EvalError::Syntax(format!("{} has more than {MOST_POINTS} configs", self.name)));
            }
            for (axes, bundled) in crossed(&grid).into_iter().map(unbundled) {
                let settings = self.base.settings.and(&bundled).and(&later).and(&axes);
                points.push(Point { label: label.clone(), settings, axes, variant: place });
            }
        }
        let mut seen = HashSet::new();
        points.retain(|point| seen.insert(format!("{:?}", (&point.label, &point.settings))));
        Ok(points)
    }

    /// The block that has the last word on `key` in `point`.
    pub(super) fn place_of(&self, point: &Point, key: &str) -> SettingPlace {
        if self.overrides.get(key).is_some() {
            SettingPlace::Flags
        } else if self.is_quick && self.quick.has(key) {
            SettingPlace::Quick
        } else if self.variants[point.variant].1.has(key) {
            SettingPlace::Variant(point.variant)
        } else {
            SettingPlace::Base
        }
    }
}

impl SettingsBlock {
    fn new(mut table: Table) -> Result<Self, EvalError> {
        let grid = Settings::from(take::<Table>(&mut table, "grid", "a table")?.unwrap_or_default());
        let axis = |(key, values): (&str, &Value)| match values.as_array().filter(|values| !values.is_empty()) {
            Some(values) => Ok((key.to_owned(), values.clone())),
            None => Err(EvalError::Syntax(format!("in a grid, {key} must be a list of values, but it is {values}"))),
        };
        Ok(Self { grid: grid.iter().map(axis).collect::<Result<_, _>>()?, settings: table.into() })
    }

    fn has(&self, key: &str) -> bool {
        self.settings.get(key).is_some() || self.grid.contains_key(key)
    }

    /// A later setting narrows an axis of the grid to one value.
    fn under(mut self, later: &Self) -> Self {
        for (key, value) in later.settings.iter() {
            self.grid.entry(key.into()).and_modify(|values| *values = vec![value.clone()]);
        }
        self.grid.extend(later.grid.clone());
        Self { settings: self.settings.and(&later.settings), ..self }
    }
}

/// A grid may give a method as a table of its `name` and settings. The name is on the axis, and the rest goes with it.
fn unbundled(chosen: BTreeMap<String, Value>) -> (Settings, Settings) {
    let (mut axes, mut bundled) = (Settings::default(), Settings::default());
    for (key, value) in chosen {
        match (key.strip_suffix(".name"), value.get("name").cloned()) {
            (Some(role), Some(name)) => {
                axes.set(&key, name);
                bundled.set(role, value);
            }
            _ => _ = axes.set(&key, value),
        }
    }
    (axes, bundled)
}

/// Every combination of one value for each key. The last key changes fastest.
pub fn crossed<V: Clone>(grid: &BTreeMap<String, Vec<V>>) -> Vec<BTreeMap<String, V>> {
    let mut points = vec![BTreeMap::new()];
    for (key, values) in grid {
        let mut wider = Vec::new();
        for point in &points {
            wider.extend(
                values.iter().map(|value| point.clone().into_iter().chain([(key.clone(), value.clone())]).collect()),
            );
        }
        points = wider;
    }
    points
}

fn take<T: serde::de::DeserializeOwned>(table: &mut Table, key: &str, kind: &str) -> Result<Option<T>, EvalError> {
    table.remove(key).map(Value::try_into).transpose().map_err(|_| EvalError::Syntax(format!("{key} must be {kind}")))
}
