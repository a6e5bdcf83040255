//! The document as one page.

use minijinja::{Value, context};

use crate::document::{Block, Cell, Document, Table};
use crate::page;
use crate::paper::Verdict;

pub fn render(document: &Document) -> Result<String, minijinja::Error> {
    let blocks = |blocks: &[Block]| Value::from_iter(blocks.iter().map(block));
    let sections = document.sections.iter();
    let sections =
        sections.map(|section| context! { title => section.title.as_str(), blocks => blocks(&section.blocks) });
    let (title, preface, sections) = (document.title.as_str(), blocks(&document.preface), Value::from_iter(sections));
    page::render(include_str!("../templates/report.html"), context! { title, preface, sections })
}

fn block(block: &Block) -> Value {
    match block {
        Block::Text(text) => context! { text => text.as_str() },
        Block::Warning(text) => context! { warning => text.as_str() },
        Block::Table(shown) => context! { table => table(shown) },
        Block::Folded(shown) => context! { folded => table(shown) },
        Block::Figure { pictures, caption } => {
            // The plotting crate and the sketch's template have escaped the text in them.
            let pictures = pictures.iter().map(|picture| Value::from_safe_string(picture.svg.clone()));
            context! { pictures => Value::from_iter(pictures), caption => caption.as_str() }
        }
    }
}

fn table(table: &Table) -> Value {
    let header = table.header.iter().enumerate();
    let header =
        header.map(|(at, heading)| context! { name => heading.words.as_str(), number => table.is_numeric(at) });
    let row = |(row, starts_group): (&Vec<Cell>, bool)| context! { cells => Value::from_iter(row.iter().map(cell)), starts_group };
    context! {
        id => table.id.as_str(),
        caption => table.caption.as_str(),
        header => Value::from_iter(header),
        rows => Value::from_iter(table.rows.iter().zip(table.group_starts()).map(row)),
        notes => Value::from_iter(table.notes.iter().map(String::as_str)),
    }
}

fn cell(cell: &Cell) -> Value {
    let (main, lesser) = cell.parts();
    let tag = match cell {
        Cell::Verdict { verdict: Verdict::Holds, .. } => Some("good"),
        Cell::Verdict { verdict: Verdict::DoesNotHold | Verdict::NoEffect, .. } => Some("bad"),
        Cell::Verdict { verdict: Verdict::Inconclusive | Verdict::HoldsInPart, .. } => Some("unsure"),
        Cell::Verdict { verdict: Verdict::NotRun, .. } => Some("plain"),
        _ => None,
    };
    context! { main, lesser, tag, best => cell.is_stressed() }
}
