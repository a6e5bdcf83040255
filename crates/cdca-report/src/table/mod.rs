//! Results as a table of means.

mod best;

use serde::Deserialize;

use crate::document::{Cell, Heading, Table};
use crate::naming::{Naming, Style, identity, varies};
use crate::results::{Results, distinct};
use crate::series::{ROLES, Series};
use crate::{View, metric};

/// What a table shows.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TableLayout {
    /// The stem of its files.
    pub id: String,
    pub caption: String,
    /// The roles and settings that name a row. Those that are needed to tell the rows apart are added.
    pub rows: Vec<String>,
    /// The role whose methods are the columns, in a table for each metric. Without it the metrics are the columns.
    pub across: Option<String>,
    /// Whether those tables are joined side by side.
    pub joined: bool,
    /// By default the main ones.
    pub metrics: Vec<String>,
    /// Without one, nothing is bold.
    pub view: Option<View>,
}

/// One metric, of all series or of those with the same method as `like`.
struct Column<'a> {
    metric: &'a str,
    like: Option<(&'a str, &'a Series<'a>)>,
}

/// The figure in one cell, and where it is from.
struct MetricCell<'a> {
    metric: &'a str,
    series: Option<&'a Series<'a>>,
    cell: Cell,
}

impl TableLayout {
    /// Each series is in one row of each table. `title` names the experiment where a table stands alone.
    pub fn tables(&self, title: &str, results: &Results, style: &Style) -> Vec<Table> {
        let metrics = metric::chosen_or(&self.metrics, &metric::MAIN);
        let Some(role) = self.across.as_ref().filter(|_| !self.joined) else {
            return vec![Self { metrics, ..self.clone() }.table(title, results, style).0];
        };
        let of_one = |metric: String| {
            let figures = format!("{}, by {role}", style.metric_heading(&metric).words);
            let caption = if self.caption.is_empty() { figures } else { format!("{}. {figures}", self.caption) };
            Self { id: format!("{}-{metric}", self.id), caption, metrics: vec![metric], ..self.clone() }
        };
        metrics.into_iter().map(|metric| of_one(metric).table(title, results, style).0).collect()
    }

    /// One table, and the series of each of its rows.
    pub fn table<'a>(&'a self, title: &str, results: &Results<'a>, style: &'a Style) -> (Table, Vec<Results<'a>>) {
        let shown = telling_apart(results, self.across.iter().chain(&self.rows).cloned().collect());
        let row_keys = &shown[self.across.iter().len()..];
        let naming = Naming::new(style, results, &shown);
        let columns = self.columns(results, &shown);
        let rows = split_by_all(results, row_keys, &shown);

        let entries_of = |row| Vec::from_iter(columns.iter().map(|column| column.entry(row, &shown, style)));
        let mut entries = Vec::from_iter(rows.iter().map(entries_of));
        let mut notes = naming.notes();
        notes.extend(self.view.and_then(|view| best::mark(entries.iter_mut().flatten(), view, &shown)));

        let mut header = Vec::from_iter(row_keys.iter().map(|key| style.heading(key)));
        header.extend(columns.iter().map(|column| column.heading(&naming, style, self.metrics.len() > 1)));
        header.push(Heading::new("seeds"));
        let mut cells = Vec::new();
        for (row, entries) in rows.iter().zip(entries) {
            let seeds = row.iter().map(|series| series.runs.len()).min().unwrap_or(0);
            let names = row_keys.iter().map(|key| naming.cell(row.0[0], key));
            cells.push(names.chain(entries.into_iter().map(|entry| entry.cell)).chain([Cell::Count(seeds)]).collect());
        }
        let table = Table {
            id: self.id.clone(),
            caption: self.caption.clone(),
            full_caption: Some(self.full_caption(title, &cells, style)),
            header,
            rows: cells,
            notes,
            metrics: self.metrics.clone(),
        };
        (table, rows)
    }

    fn columns<'a>(&'a self, results: &Results<'a>, shown: &[String]) -> Vec<Column<'a>> {
        let Some(role) = &self.across else {
            return self.metrics.iter().map(|metric| Column { metric, like: None }).collect();
        };
        let methods = results.split(|series| identity(series, role, shown));
        let for_metric = |metric| methods.iter().map(move |same| Column { metric, like: Some((role, same.0[0])) });
        self.metrics.iter().map(String::as_str).flat_map(for_metric).collect()
    }

    fn full_caption(&self, title: &str, rows: &[Vec<Cell>], style: &Style) -> String {
        let means =
            || rows.iter().flatten().filter_map(|cell| if let Cell::Mean(mean) = cell { Some(mean) } else { None });
        let stop = if title.ends_with(['.', '?', '!']) { "" } else { "." };
        let mut caption = format!("{title}{stop} {}. Rates are in percent", self.caption);
        if means().any(|mean| mean.spread.is_some()) {
            caption += &format!(": the mean over seeds ± {}", style.options.spread.words());
        }
        if means().any(|mean| mean.is_cut()) {
            caption += ". A range in brackets was cut to the possible values";
        }
        caption + "."
    }
}

impl<'a> Column<'a> {
    fn heading(&self, naming: &Naming<'a>, style: &Style, names_metric: bool) -> Heading {
        let metric = style.metric_heading(self.metric);
        let Some((role, like)) = self.like else { return metric };
        let (key, words) = (naming.full_name(like, role), naming.name(like, role));
        if names_metric {
            return Heading { key: format!("{}, {key}", metric.key), words: format!("{}, {words}", metric.words) };
        }
        Heading { key, words }
    }

    fn entry(&self, row: &Results<'a>, shown: &[String], style: &Style) -> MetricCell<'a> {
        let is_here = |series: &&Series| {
            self.like.is_none_or(|(role, like)| identity(series, role, shown) == identity(like, role, shown))
        };
        let series = row.iter().find(is_here);
        let cell = series.map_or(Cell::Empty, |series| figure(series, self.metric, style));
        MetricCell { metric: self.metric, series, cell }
    }
}

/// One metric of one series.
pub fn figure(series: &Series, metric: &str, style: &Style) -> Cell {
    if !series.has_measured(metric) {
        return Cell::NotMeasured;
    }
    Cell::mean(&series.estimate(metric), style.options.spread, metric::bounds(metric))
}

/// `shown` with every role that varies, and then with other facts until no two series agree in all of them.
pub fn telling_apart(results: &Results, mut shown: Vec<String>) -> Vec<String> {
    shown = distinct(shown);
    for role in ROLES {
        if !shown.iter().any(|key| key == role) && varies(results, role, &shown) {
            shown.push(role.into());
        }
    }
    let places = |shown: &[String]| {
        results.split(|series| Vec::from_iter(shown.iter().map(|key| identity(series, key, shown)))).len()
    };
    let mut filled = places(&shown);
    for key in distinct(results.iter().flat_map(|series| series.facts.keys())) {
        if filled == results.0.len() {
            break;
        }
        let wider = [&shown[..], std::slice::from_ref(key)].concat();
        if places(&wider) > filled {
            filled = places(&wider);
            shown = wider;
        }
    }
    shown
}

/// Splits by several `keys`, of which the last changes fastest. Numbers ascend.
pub fn split_by_all<'a>(results: &Results<'a>, keys: &[String], shown: &[String]) -> Vec<Results<'a>> {
    let Some((key, inner)) = keys.split_first() else {
        return Vec::from_iter(results.first().map(|_| results.clone()));
    };
    let mut parts = results.split(|series| identity(series, key, shown));
    if ROLES.contains(&key.as_str()) {
        // The variants of a method stay together.
        let names = distinct(results.iter().map(|series| series.fact(key)));
        parts.sort_by_key(|part| names.iter().position(|name| *name == part.0[0].fact(key)));
    } else if results.numbers(key).is_some() {
        let number = |part: &Results| part.0[0].fact(key).parse().unwrap_or(f64::MIN);
        parts.sort_by(|one, other| number(one).total_cmp(&number(other)));
    }
    parts.iter().flat_map(|part| split_by_all(part, inner, shown)).collect()
}
