//! A table as a LaTeX fragment with a caption and the label `tab:ID`.
//!
//! It needs the package `booktabs`, and a long one `longtable` too. With `graphicx`, one that is too wide is shrunk.

mod escape;

use self::escape::escape;
use crate::document::{Cell, Table};

/// More rows than fit on a page.
const LONG: usize = 45;
/// Text of more characters gets a column that wraps.
const WIDE: usize = 40;
/// About as many characters as fill a line of a long table.
const LINE: f64 = 88.0;
/// A header is broken into lines of about this many characters.
const HEADER_LINE: usize = 12;

pub fn render(table: &Table) -> String {
    let (columns, notes) = without_constant_columns(table);
    let wrapping = Vec::from_iter(columns.iter().copied().filter(|&at| is_prose(table, at)));
    let prose_width = share_left_for_prose(table, &columns, &wrapping) / wrapping.len() as f64;
    let alignment = |&at: &usize| match table.is_numeric(at) {
        true => "r".into(),
        false if wrapping.contains(&at) => format!(r"p{{{:.2}\linewidth}}", prose_width),
        false => "l".into(),
    };
    let alignments: String = columns.iter().map(alignment).collect();
    let header = line(columns.iter().map(|&at| stacked(&table.header[at].words, table.is_numeric(at))));
    let rows = body(table, &columns);
    let caption = escape(table.full_caption.as_ref().unwrap_or(&table.caption));
    let caption = format!(r"\caption{{{caption}}}\label{{tab:{}}}", table.id);
    let notes = match notes.is_empty() {
        true => String::new(),
        false => format!("\\par\\smallskip{{\\scriptsize\\raggedright {}\\par}}\n", escape(&notes.join(" "))),
    };
    if table.rows.len() > LONG || !wrapping.is_empty() {
        let size = if columns.len() > 8 {
            r"\tiny\setlength{\tabcolsep}{1.5pt}"
        } else {
            r"\scriptsize\setlength{\tabcolsep}{3pt}"
        };
        let head = format!("\\toprule\n{header}\\midrule\n");
        return format!(
            "{{{size}\n\\begin{{longtable}}{{{alignments}}}\n{caption} \\\\\n{head}\\endfirsthead\n{head}\\endhead\n\
             {rows}\\bottomrule\n\\end{{longtable}}}}\n{notes}"
        );
    }
    format!(
        "\\begin{{table}}\n\\centering\n{caption}\n\\smallskip\\footnotesize\\setlength{{\\tabcolsep}}{{3pt}}\n\
         \\providecommand{{\\resizebox}}[3]{{#3}}\n\
         \\resizebox{{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}}{{!}}{{%\n\
         \\begin{{tabular}}{{{alignments}}}\n\\toprule\n{header}\\midrule\n{rows}\\bottomrule\n\\end{{tabular}}}}\n\
         {notes}\\end{{table}}\n"
    )
}

/// Paper is narrow, so a name or a number of seeds that all rows share goes below the table.
fn without_constant_columns(table: &Table) -> (Vec<usize>, Vec<String>) {
    let is_shared = |&at: &usize| {
        let can_move = matches!(table.rows[0][at], Cell::Name { .. }) || table.header[at].key == "seeds";
        table.rows.len() > 1 && can_move && table.is_constant(at)
    };
    let (shared, columns): (Vec<_>, _) = (0..table.header.len()).partition(is_shared);
    let note = |at: usize| format!("{}: {}.", table.header[at].words, table.rows[0][at].plain());
    (columns, shared.into_iter().map(note).chain(table.notes.clone()).collect())
}

fn is_prose(table: &Table, at: usize) -> bool {
    table.column(at).any(|cell| !matches!(cell, Cell::Name { .. }) && cell.plain().chars().count() > WIDE)
}

/// The share of a line that the columns which do not wrap leave over.
fn share_left_for_prose(table: &Table, columns: &[usize], wrapping: &[usize]) -> f64 {
    let longest = |at: usize| table.column(at).map(|cell| cell.plain().chars().count()).max().unwrap_or(0);
    let fixed: usize = columns.iter().filter(|at| !wrapping.contains(at)).map(|&at| longest(at)).sum();
    let gaps = 2 * columns.len();
    (1.0 - (fixed + gaps) as f64 / LINE).max(0.2)
}

fn body(table: &Table, columns: &[usize]) -> String {
    let mut body = String::new();
    for (row, starts_group) in table.rows.iter().zip(table.group_starts()) {
        body.extend(starts_group.then_some("\\addlinespace\n"));
        body += &line(columns.iter().map(|&at| written(&row[at])));
    }
    body
}

fn written(cell: &Cell) -> String {
    let bold = |text: &str| format!(r"\textbf{{{text}}}");
    let Cell::Mean(_) = cell else { return cell.written(escape, bold) };
    let (mean, range) = cell.parts();
    let [mean, range] = [mean, range].map(|number| escape(&number.replace('-', "−")));
    let mean = if cell.is_stressed() { bold(&mean) } else { mean };
    if range.is_empty() { mean } else { format!(r"{mean}\,{{\tiny {}}}", range.replace(' ', r"\,")) }
}

fn line(cells: impl Iterator<Item = String>) -> String {
    format!("{} \\\\\n", Vec::from_iter(cells).join(" & "))
}

/// A header in several lines, so that it is not much wider than the figures below it.
fn stacked(words: &str, is_numeric: bool) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in words.split(' ') {
        match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < HEADER_LINE) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.into()),
        }
    }
    let text = Vec::from_iter(lines.iter().map(|line| escape(line))).join(r" \\ ");
    let side = if is_numeric { 'r' } else { 'l' };
    if lines.len() == 1 { text } else { format!(r"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}") }
}
