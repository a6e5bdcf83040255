//! What a report says, in no format yet. Every string is plain text, but for the SVG of a picture.

use super::claims::Verdict;
use cdca_eval::Estimate;

#[derive(Debug, Clone)]
pub struct Document {
    pub title: String,
    pub preface: Vec<Block>,
    pub sections: Vec<Section>,
}

#[derive(Debug, Clone)]
pub struct Section {
    pub title: String,
    pub blocks: Vec<Block>,
}

#[derive(Debug, Clone)]
pub enum Block {
    Text(String),
    Warning(String),
    Table(Table),
    /// A table of details, which the reader opens with a click.
    Folded(Table),
    /// Pictures side by side.
    Figure {
        pictures: Vec<Picture>,
        caption: String,
    },
}

#[derive(Debug, Clone)]
pub struct Picture {
    /// The stem of its file.
    pub id: String,
    pub svg: String,
}

#[derive(Debug, Clone)]
pub struct Table {
    /// The stem of its files.
    pub id: String,
    pub caption: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Empty,
    Text(String),
    Count(usize),
    Mean { mean: f64, ci95: Option<f64>, best: bool },
    Verdict { verdict: Verdict, evidence: String },
}

impl Document {
    fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.preface.iter().chain(self.sections.iter().flat_map(|section| &section.blocks))
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.blocks().filter_map(|block| match block {
            Block::Table(table) | Block::Folded(table) => Some(table),
            _ => None,
        })
    }

    pub fn pictures(&self) -> impl Iterator<Item = &Picture> {
        self.blocks().flat_map(|block| match block {
            Block::Figure { pictures, .. } => &pictures[..],
            _ => &[],
        })
    }
}

impl Block {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Text(text) | Self::Warning(text) => text.is_empty(),
            Self::Table(table) | Self::Folded(table) => table.rows.is_empty(),
            Self::Figure { pictures, .. } => pictures.is_empty(),
        }
    }
}

impl Picture {
    /// Its file, from the folder of the Markdown.
    pub fn path(&self) -> String {
        format!("figures/{}.svg", self.id)
    }
}

impl Table {
    pub fn new(id: &str, caption: &str, header: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        let header = header.iter().map(|&name| name.into()).collect();
        Self { id: id.into(), caption: caption.into(), header, rows: rows.into_iter().collect() }
    }

    pub fn column(&self, at: usize) -> impl Iterator<Item = &Cell> {
        self.rows.iter().map(move |row| &row[at])
    }

    pub fn is_numeric(&self, at: usize) -> bool {
        self.column(at).any(|cell| matches!(cell, Cell::Count(_) | Cell::Mean { .. }))
    }
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn number(value: Option<f64>) -> Self {
        value.map_or(Self::Empty, |mean| Self::Mean { mean, ci95: None, best: false })
    }

    /// What it says: a main part to stress if [`Cell::is_stressed`], and a lesser part that may be empty.
    pub fn parts(&self) -> (String, String) {
        match self {
            Self::Empty => Default::default(),
            Self::Text(text) => (text.clone(), String::new()),
            Self::Count(count) => (count.to_string(), String::new()),
            Self::Mean { mean, ci95, .. } => {
                (format!("{:.1}", rounded(*mean)), ci95.map(|ci95| format!("± {ci95:.1}")).unwrap_or_default())
            }
            Self::Verdict { verdict, evidence } => (verdict.to_string(), evidence.clone()),
        }
    }

    pub fn is_stressed(&self) -> bool {
        matches!(self, Self::Mean { best: true, .. } | Self::Verdict { .. })
    }

    /// Both parts in a format that has `escape` for text and `stress` for bold.
    pub fn written(&self, escape: impl Fn(&str) -> String, stress: impl Fn(&str) -> String) -> String {
        let (main, lesser) = self.parts();
        let main = if self.is_stressed() { stress(&escape(&main)) } else { escape(&main) };
        if lesser.is_empty() { main } else { format!("{main} {}", escape(&lesser)) }
    }
}

impl From<Estimate> for Cell {
    fn from(Estimate { mean, ci95, .. }: Estimate) -> Self {
        mean.map_or(Self::Empty, |mean| Self::Mean { mean, ci95, best: false })
    }
}

/// To the one decimal that tables show. Adding zero turns -0.0 into 0.0.
pub fn rounded(value: f64) -> f64 {
    (value * 10.0).round() / 10.0 + 0.0
}
