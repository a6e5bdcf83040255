//! Text in a table's cell: how it is kept from being taken for a formula or for a gap.

use std::borrow::Cow;

/// Labels that stand for none, in any case.
pub(crate) const MISSING: &[&str] = &["", "nan", "null", "n/a", "#n/a", "<na>", "?"];
/// Labels that stand for none among numbers, but could be a class among names.
pub(crate) const MAY_BE_MISSING: &[&str] = &["na", "none", "-"];
/// Labels that stand for none among numbers, and are a class among names.
pub(crate) const UNKNOWN: &[&str] = &[
    "unknown",
    "unk",
    "unlabeled",
    "unlabelled",
    "not labeled",
    "not labelled",
    "no label",
    "unclassified",
    "unassigned",
    "undefined",
    "missing",
    "n.a.",
    "not available",
    "pending",
    "tbd",
    "nil",
    "--",
    "—",
    ".",
    "\\n",
];

/// Whether a cell where a number belongs has no value.
pub(crate) fn is_gap(cell: &str) -> bool {
    is_among(cell, MISSING) || is_among(cell, MAY_BE_MISSING)
}

pub(crate) fn is_among(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// A name as a CSV cell that stays text in a spreadsheet. Quoting is left to the CSV writer.
///
/// An apostrophe goes before what would be run as a formula or read as a missing value. This crate's readers take it off.
pub fn escape_cell(text: &str) -> Cow<'_, str> {
    if needs_apostrophe(text) { format!("'{text}").into() } else { text.into() }
}

/// The inverse of [`escape_cell`].
pub(crate) fn unescape_cell(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_apostrophe(text)).unwrap_or(cell)
}

fn needs_apostrophe(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    let starts_oddly = bare.starts_with(['=', '+', '-', '@']) || bare.starts_with(char::is_whitespace);
    starts_oddly || is_gap(bare) || is_among(bare, UNKNOWN)
}
