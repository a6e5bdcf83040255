//! The section for any sweep that is not the paper's, worked out from what varies in it.

use cdca_eval::store::StoredSweep;

use crate::chart::ChartLayout;
use crate::layout::{Content, Part};
use crate::naming::varies;
use crate::paper::PaperExperiment;
use crate::results::{Results, distinct};
use crate::series::{ATTACK, DATASET, DEFENSE, ROLES, VICTIM, role_of};
use crate::table::TableLayout;
use crate::{ReportError, ReportOptions, View, metric};

/// With fewer values, a setting outside any grid stays beside its method's name.
const FEWEST_VALUES: usize = 3;

/// What varies in some results, and whose question they answer.
struct Shape<'a> {
    id: &'a str,
    options: &'a ReportOptions,
    /// The methods' roles that vary.
    roles: Vec<&'static str>,
    settings: Vec<String>,
    view: View,
}

pub fn parts(id: &str, results: &Results, options: &ReportOptions) -> Vec<Part> {
    let settings = settings_that_vary(results);
    let roles = Vec::from_iter([ATTACK, DEFENSE, VICTIM].into_iter().filter(|role| varies(results, role, &settings)));
    let compares_defenses = roles.contains(&DEFENSE) || settings.iter().any(|key| role_of(key) == DEFENSE);
    let view = options.view.unwrap_or(if compares_defenses { View::Defender } else { View::Attacker });
    let shape = Shape { id, options, roles, settings, view };

    let is_defended = results.iter().any(|series| !series.is_control(DEFENSE));
    let usual = if is_defended && view == View::Defender { &metric::DEFENDED[..] } else { &metric::MAIN };
    let main = metric::chosen_or(&options.metrics, &[usual, &metric::certified(results)].concat());
    let mut contents = shape.pivots();
    contents.extend(shape.curves(results));
    let others = metric::all_but(&main, results);
    let caption = if view == View::Defender { "What each defense achieves" } else { "Success and damage" };
    contents.push(Content::Table(TableLayout { view: Some(view), ..shape.listing("", caption, main) }));
    contents.push(Content::Folded(shape.listing("-details", "The other metrics", others)));

    let mut parts = Vec::from_iter(contents.into_iter().map(Part::from));
    let first_dataset = results.first().map(|series| (DATASET.into(), vec![series.fact(DATASET).into()]));
    parts.push(Part { only: first_dataset.into_iter().collect(), ..Content::Pictures(id.into()).into() });
    parts
}

/// The axes of the grids, or else the one setting that variants or single runs step through.
pub fn settings_that_vary(results: &Results) -> Vec<String> {
    let values = |key: &str| distinct(results.iter().filter_map(|series| series.facts.get(key))).len();
    let axes = distinct(results.iter().flat_map(|series| series.runs[0].cell.axes.keys()));
    let axes =
        Vec::from_iter(axes.into_iter().filter(|key| !ROLES.contains(&key.as_str()) && values(key) > 1).cloned());
    let mut stepped = distinct(results.iter().flat_map(|series| series.departures.keys()));
    stepped.retain(|key| values(key) > 1);
    match stepped[..] {
        [key] if axes.is_empty() && values(key) >= FEWEST_VALUES => vec![key.clone()],
        _ => axes,
    }
}

/// A sweep's title, and a warning if it borrows the title of an experiment whose settings it lacks.
pub fn title_of(sweep: &StoredSweep, experiments: &[PaperExperiment]) -> Result<(String, Option<String>), ReportError> {
    let Some(namesake) = experiments.iter().find(|known| known.title == sweep.title) else {
        return Ok((sweep.title.clone(), None));
    };
    if namesake.is_run_by(sweep)? || sweep.cells.iter().all(|cell| cell.result.is_err()) {
        return Ok((sweep.title.clone(), None));
    }
    let title = format!("{}, with other settings", sweep.name);
    let warning = format!(
        "These are not the settings or the data of the built-in experiment {}, so no verdict rests on them.",
        namesake.name
    );
    Ok((title, Some(warning)))
}

impl Shape<'_> {
    fn rival(&self) -> &'static str {
        if self.view == View::Defender { DEFENSE } else { ATTACK }
    }

    /// The methods that compete change fastest, so that they are neighbours.
    fn rows(&self) -> Vec<String> {
        let is_condition = |role: &&str| *role != self.rival() && (*role == ATTACK || self.roles.contains(role));
        let roles = [ATTACK, DEFENSE, VICTIM].into_iter().filter(is_condition);
        let (own, others): (Vec<_>, Vec<_>) = self
            .settings
            .iter()
            .map(String::as_str)
            .partition(|key| role_of(key) == DEFENSE && self.rival() == DEFENSE);
        [DATASET].into_iter().chain(roles).chain(others).chain([self.rival()]).chain(own).map(String::from).collect()
    }

    /// A row for each config.
    fn listing(&self, suffix: &str, caption: &str, metrics: Vec<String>) -> TableLayout {
        let id = format!("{}{suffix}", self.id);
        TableLayout { id, caption: caption.into(), rows: self.rows(), metrics, ..TableLayout::default() }
    }

    /// Where two roles vary, the methods of one become the columns.
    fn pivots(&self) -> Vec<Content> {
        if self.roles.len() < 2 {
            return Vec::new();
        }
        let (across, usual) = match self.roles.contains(&DEFENSE) {
            true => (DEFENSE, metric::DEFENDED.to_vec()),
            false => (VICTIM, metric::few(self.view).to_vec()),
        };
        // A setting of those methods stays beside their names, where it makes a column for each of its values.
        let mut rows = self.rows();
        rows.retain(|key| role_of(key) != across);
        let pivot = |metrics| TableLayout {
            id: self.id.into(),
            rows: rows.clone(),
            across: Some(across.into()),
            metrics,
            view: Some(self.view),
            ..TableLayout::default()
        };
        let mut first = metric::chosen_or(&self.options.metrics, &usual);
        let rest = first.split_off(1);
        let mut contents = vec![Content::Table(pivot(first))];
        contents.extend((!rest.is_empty()).then(|| Content::Folded(pivot(rest))));
        contents
    }

    /// A chart for each numeric setting, with a line for each of the methods that compete.
    fn curves(&self, results: &Results) -> Vec<Content> {
        let mut panels = vec![DATASET.to_owned()];
        if self.roles.contains(&self.rival()) {
            panels.extend(self.roles.iter().filter(|role| **role != self.rival()).map(|&role| role.into()));
        }
        let metrics = metric::chosen_or(&self.options.metrics, &metric::few(self.view));
        let curve = |key: &String| ChartLayout {
            id: format!("{}-by-{}", self.id, key.replace(|c: char| !c.is_ascii_alphanumeric(), "-")),
            caption: format!("The effect of {}.", self.options.called(key)),
            x: key.clone(),
            metrics: metrics.clone(),
            panels: panels.clone(),
            lines: self.settings.iter().filter(|other| *other != key).cloned().collect(),
        };
        self.settings.iter().filter(|key| results.numbers(key).is_some()).map(curve).map(Content::Chart).collect()
    }
}
