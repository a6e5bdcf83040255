//! The docs' tables and figures are what the committed results give. `cargo xtask docs` writes them anew.
//!
//! In a page, what follows `<!-- results: KEYS -->` up to `<!-- end -->` is generated. The keys are those of [`Marker`],
//! as in an inline TOML table.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use cdca_eval::store::{self, StoredSweep};
use serde::Deserialize;

use crate::document::{Block, Cell, Picture, Table};
use crate::formats::markdown;
use crate::layout::Part;
use crate::naming::Style;
use crate::paper::PaperExperiment;
use crate::results::{Results, distinct};
use crate::sections::{Chapter, chapters};
use crate::series::series_of;
use crate::{Report, ReportOptions};

const RESULTS: &str = "docs/results.json.gz";
const START: &str = "<!-- results:";
const END: &str = "<!-- end -->";
/// In a table of claims, the column after the id and the text. It alone keeps the comparison that decided a verdict.
const FIRST_VERDICT: usize = 2;
/// What the docs call the data sets, and the metrics and settings that head their columns.
const NAMES: &[(&str, &str)] = &[
    ("cora", "Cora"),
    ("citeseer", "CiteSeer"),
    ("pubmed", "PubMed"),
    ("physics", "Physics"),
    ("asr", "Success"),
    ("neighbour_damage", "Damage"),
    ("target_accuracy", "With triggers"),
    ("target_accuracy_untriggered", "Without"),
    ("ca", "Accuracy"),
    ("certified_accuracy_1", "R = 1"),
    ("certified_accuracy_3", "R = 3"),
    ("victim.layers", "Layers"),
    ("attack.size", "Nodes"),
    ("attack.host_edges", "Most edges to the host"),
    ("attack.spear.coordinates", "Columns"),
    ("defense.agnncert.parts", "Parts"),
    ("defense.bounded.cap", "λ"),
    ("defense.bounded.own_weight", "ω"),
];

#[derive(Deserialize)]
#[serde(untagged)]
enum Marker {
    /// A table of the report, by its id.
    Whole { report: String },
    /// A table or figure of one experiment.
    Own {
        sweep: String,
        #[serde(flatten)]
        part: Part,
        /// Whether the intervals are left out.
        #[serde(default)]
        means: bool,
    },
}

struct Docs<'a> {
    report: Report,
    sweeps: &'a [StoredSweep],
    chapters: Vec<Chapter<'a>>,
    /// What each file should hold.
    files: BTreeMap<PathBuf, String>,
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

impl Docs<'_> {
    /// `figures` is the way from the page to the folder of figures.
    fn fill(&mut self, page: &Path, figures: &str) {
        let text = fs::read_to_string(page).unwrap();
        let mut pieces = text.split(START);
        let mut filled = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let (keys, rest) = piece.split_once("-->").unwrap();
            let (_, after) = rest.split_once(END).unwrap();
            let mut markers: BTreeMap<String, Marker> = toml::from_str(&format!("marker = {{ {keys} }}")).unwrap();
            let generated = self.generate(markers.pop_first().unwrap().1, figures);
            assert!(!generated.is_empty(), "no results for {keys}");
            filled += &format!("{START}{keys}-->\n{}\n{END}{after}", generated.join("\n\n"));
        }
        self.files.insert(page.into(), filled);
    }

    fn generate(&mut self, marker: Marker, figures: &str) -> Vec<String> {
        let (blocks, means) = match marker {
            Marker::Whole { report } => {
                let tables = self.report.0.tables().filter(|table| table.id == report);
                (tables.cloned().map(Block::Table).collect(), false)
            }
            Marker::Own { sweep, part, means } => {
                let usual = NAMES.iter().map(|&(key, name)| (key.into(), name.into()));
                let options = ReportOptions { names: usual.collect(), ..ReportOptions::default() };
                let chapter = self.chapters.iter().find(|chapter| chapter.id == sweep).expect(&sweep);
                let style = Style::new(self.sweeps, &options);
                (part.blocks(&chapter.title, &Results::latest(&chapter.series), &style).unwrap(), means)
            }
        };
        let mut written = Vec::new();
        for block in blocks {
            match block {
                Block::Table(table) | Block::Folded(table) => written.push(markdown::table(&brief(table, means))),
                Block::Figure { pictures, caption } => {
                    let link = |id: &str| format!("![{id}]({figures}/{id}.svg)");
                    written.push(Vec::from_iter(pictures.iter().map(|picture| link(&picture.id))).join("\n"));
                    // A chart's legend may point to the notes in its caption.
                    written.extend(pictures[0].pdf.is_some().then(|| format!("<sub>{}</sub>", caption.trim())));
                    let file = |picture: Picture| (root().join("docs").join(picture.path()), picture.svg);
                    self.files.extend(pictures.into_iter().map(file));
                }
                Block::Text(_) | Block::Warning(_) => {}
            }
        }
        written
    }
}

/// `table` without the settings beside its names, which the page around it explains, and with little evidence.
fn brief(mut table: Table, only_means: bool) -> Table {
    let bare = |name: &str| name.split(" [").next().unwrap().split(" (").next().unwrap().to_owned();
    for (column, cell) in table.rows.iter_mut().flat_map(|row| row.iter_mut().enumerate()) {
        match cell {
            Cell::Name { shown, .. } => *shown = bare(shown),
            Cell::Verdict { evidence, .. } if column > FIRST_VERDICT => evidence.clear(),
            Cell::Verdict { evidence, .. } => evidence.truncate(evidence.find(" (of ").unwrap_or(evidence.len())),
            Cell::Mean(mean) if only_means => mean.spread = None,
            _ => {}
        }
    }
    let names =
        |row: &Vec<Cell>| Vec::from_iter(row.iter().filter(|cell| matches!(cell, Cell::Name { .. })).map(Cell::plain));
    let named = Vec::from_iter(table.rows.iter().map(names).filter(|names| !names.is_empty()));
    assert_eq!(distinct(named.clone()).len(), named.len(), "two rows of {} look alike", table.caption);

    table.notes.clear();
    let last = table.header.len() - 1;
    if table.header[last].key == "seeds" && table.is_constant(last) {
        table.notes.push(format!("Means over {} seeds.", table.rows[0][last].plain()));
        table.header.pop();
        table.rows.iter_mut().for_each(|row| _ = row.pop());
    }
    table
}

/// Adds the results in `folder` to the committed ones, so that one experiment can be run again without the others.
fn commit_results_of(folder: &Path) {
    let sweeps = store::read(&[folder.into(), root().join(RESULTS)]).unwrap();
    fs::write(root().join(RESULTS), store::pack(&without_superseded(&sweeps)).unwrap()).unwrap();
}

/// The first sweep of each name, and any other that has a result which no later one replaces.
fn without_superseded(sweeps: &[StoredSweep]) -> Vec<StoredSweep> {
    let still_counts = |sweep: &&StoredSweep| {
        let namesakes = Vec::from_iter(sweeps.iter().filter(|other| other.name == sweep.name));
        let is_latest = std::ptr::eq(namesakes[0], *sweep);
        let current = series_of(namesakes, false).unwrap().into_iter().filter(|series| !series.is_superseded);
        is_latest || current.flat_map(|series| series.runs).any(|run| std::ptr::eq(run.sweep, *sweep))
    };
    sweeps.iter().filter(still_counts).cloned().collect()
}

#[test]
fn a_committed_sweep_goes_only_when_all_of_it_has_run_again() {
    let committed = store::read(&[root().join(RESULTS)]).unwrap();
    let old = committed.into_iter().find(|sweep| sweep.name == "fig5").unwrap();
    let mut again = old.clone();
    for cell in &mut again.cells {
        (cell.build, cell.asked) = ("newer".into(), cell.asked + 1);
    }
    assert!(without_superseded(&[again.clone(), old.clone()]) == [again.clone()]);

    again.cells.retain(|cell| cell.dataset == "cora");
    let both = [again, old];
    assert!(without_superseded(&both) == both);
}

#[test]
fn the_docs_show_what_the_committed_results_give() {
    if let Some(folder) = std::env::var_os("CDCA_NEW_RESULTS") {
        commit_results_of(folder.as_ref());
    }
    assert!(root().join(RESULTS).metadata().unwrap().len() <= 5_000_000);
    let sweeps = store::read(&[root().join(RESULTS)]).unwrap();
    let experiments = PaperExperiment::all().unwrap();
    let chapters = chapters(&sweeps, &experiments, &ReportOptions::default()).unwrap();
    assert!(chapters.iter().all(|chapter| chapter.experiment.is_some()), "every result is of a file in configs/");
    let mut docs = Docs { report: Report::new(&sweeps).unwrap(), sweeps: &sweeps, chapters, files: BTreeMap::new() };

    docs.fill(&root().join("README.md"), "docs/figures");
    for entry in root().join("docs").read_dir().unwrap() {
        let page = entry.unwrap().path();
        if page.extension().is_some_and(|extension| extension == "md") {
            docs.fill(&page, "figures");
        }
    }
    assert!(docs.files[&root().join("docs/results.md")].contains(START));
    for (path, expected) in docs.files {
        if std::env::var_os("CDCA_WRITE_DOCS").is_some() {
            fs::write(&path, &expected).unwrap();
        }
        let is_current = fs::read_to_string(&path).is_ok_and(|found| found == expected);
        assert!(is_current, "{} is not what {RESULTS} gives: run `cargo xtask docs`", path.display());
    }
}
