//! A table as a LaTeX fragment. It needs the package `booktabs`, and a long one `longtable` too.

use crate::document::{Cell, Table};

/// More rows than fit on a page.
const LONG: usize = 45;
/// Text of more characters gets a column that wraps.
const WIDE: usize = 40;

pub fn render(table: &Table) -> String {
    let is_wide = |cell: &Cell| <[String; 2]>::from(cell.parts()).concat().chars().count() > WIDE;
    let alignments = String::from_iter((0..table.header.len()).map(|at| match table.is_numeric(at) {
        true => "r",
        false if table.column(at).any(is_wide) => r"p{0.28\linewidth}",
        false => "l",
    }));
    let line = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
    let written = |cell: &Cell| cell.written(escape, |text| format!(r"\textbf{{{text}}}"));
    let (caption, header) = (escape(&table.caption), line(table.header.iter().map(|name| escape(name)).collect()));
    let rows = String::from_iter(table.rows.iter().map(|row| line(row.iter().map(written).collect())));
    if table.rows.len() > LONG || (0..table.header.len()).any(|at| table.column(at).any(is_wide)) {
        format!(
            "{{\\scriptsize\n\\begin{{longtable}}{{{alignments}}}\n\\caption{{{caption}}} \\\\\n\
             \\toprule\n{header}\\midrule\n\\endhead\n{rows}\\bottomrule\n\\end{{longtable}}}}\n"
        )
    } else {
        format!(
            "\\begin{{table}}\n\\centering\\scriptsize\n\\caption{{{caption}}}\n\\begin{{tabular}}{{{alignments}}}\n\
             \\toprule\n{header}\\midrule\n{rows}\\bottomrule\n\\end{{tabular}}\n\\end{{table}}\n"
        )
    }
}

fn escape(text: &str) -> String {
    String::from_iter(text.chars().map(|character| match character {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!(r"\{character}"),
        // At the start of a row, these would be read as options of the line break before it.
        '[' | ']' | '*' => format!("{{{character}}}"),
        '\\' => r"\textbackslash{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '<' => r"\textless{}".into(),
        '>' => r"\textgreater{}".into(),
        '|' => r"\textbar{}".into(),
        '±' => r"$\pm$".into(),
        '−' => "$-$".into(),
        'β' => r"$\beta$".into(),
        'γ' => r"$\gamma$".into(),
        _ if character.is_control() => " ".into(),
        _ => character.to_string(),
    }))
}
