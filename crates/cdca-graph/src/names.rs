//! Names as users type them.

use strsim::damerau_levenshtein;
use unicode_normalization::UnicodeNormalization;

/// The one of `known` that a user most likely meant by `typed`, or `None` if nothing is known.
///
/// ```
/// use cdca_graph::nearest_name;
///
/// assert_eq!(nearest_name("Pubmd", ["cora", "pubmed"]), Some("pubmed"));
/// assert_eq!(nearest_name("budget", ["backend", "attack.budget"]), Some("attack.budget"));
/// ```
pub fn nearest_name<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    known.into_iter().min_by_key(|name| distance(&typed, &name.to_lowercase()))
}

/// The cheapest way to explain `typed` as `name`, and then the plain number of slips, which breaks ties.
fn distance(typed: &str, name: &str) -> (usize, usize) {
    let slips = damerau_levenshtein(typed, name);
    // A key is often typed without its table, or under the wrong one.
    let as_last_part = 2 * damerau_levenshtein(last_part(typed), last_part(name)) + 1;
    let as_abbreviation = if typed.len() >= 3 && name.contains(typed) { 2 } else { usize::MAX };
    (slips.min(as_last_part).min(as_abbreviation), slips)
}

fn last_part(key: &str) -> &str {
    key.rsplit('.').next().unwrap_or(key)
}

/// The number that a node's or a class's name spells, unless reading it so would lose something, as with `007`.
pub fn whole_number(name: &str) -> Option<i64> {
    let has_plain_start = matches!(name.as_bytes(), [b'0'] | [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..]);
    name.parse().ok().filter(|_| has_plain_start)
}

/// The index of the class called `typed`. An accented letter matches whether it is one character or two.
pub fn find_class(class_names: &[String], typed: &str) -> Option<usize> {
    let exact = class_names.iter().position(|name| name == typed);
    exact.or_else(|| class_names.iter().position(|name| name.nfc().eq(typed.nfc())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_name_allows_for_slips_tables_and_abbreviations() {
        let known = ["cora", "ogbn-arxiv", "Mine", "seeds", "attack.budget", "attack.beta", "training.epochs"];
        for (typed, meant) in [
            ("Cora", "cora"),
            ("mien", "Mine"),
            ("arxiv", "ogbn-arxiv"),
            ("seed", "seeds"),
            ("attack.bugdet", "attack.budget"),
            ("attack.epochs", "training.epochs"),
        ] {
            assert_eq!(nearest_name(typed, known), Some(meant));
        }
        assert_eq!(nearest_name("cora", []), None);
    }

    #[test]
    fn a_whole_number_prints_as_it_was_spelled() {
        assert_eq!(["0", "7", "-12"].map(whole_number), [Some(0), Some(7), Some(-12)]);
        assert_eq!(["007", "+7", "-0", "-07", "7.0", "", "9223372036854775808"].map(whole_number), [None; 7]);
    }

    #[test]
    fn a_class_is_found_in_either_unicode_form() {
        let names = ["shop", "cafe\u{301}", "th\u{e9}"].map(String::from);
        assert_eq!(find_class(&names, "caf\u{e9}"), Some(1));
        assert_eq!(find_class(&names, "the\u{301}"), Some(2));
        assert_eq!(find_class(&names, "cafe"), None);
    }
}
