//! Labels as people write them.

use std::collections::{BTreeMap, BTreeSet};

use unicode_normalization::UnicodeNormalization;

use crate::io::cell::{MAY_BE_MISSING, MISSING, UNKNOWN, is_among, unescape_cell};
use crate::io::read::classes::{NodeClasses, check_class_count, written_number};
use crate::io::read::{Fault, listed, shown};

/// Collects the text of each node's label.
#[derive(Default)]
pub(super) struct TextLabels {
    spellings: BTreeMap<String, Spelling>,
    /// The [`Spelling::place`] of each node.
    nodes: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Spelling {
    /// Its place in the order of appearance.
    place: usize,
    first_line: Option<u64>,
}

impl TextLabels {
    pub fn push(&mut self, label: &str, line: Option<u64>) -> Result<(), Fault> {
        if !self.spellings.contains_key(label) {
            let place = self.spellings.len();
            check_class_count(place)?;
            self.spellings.insert(label.to_owned(), Spelling { place, first_line: line });
        }
        self.nodes.push(self.spellings[label].place);
        Ok(())
    }

    pub fn finish(self) -> Result<NodeClasses, Fault> {
        let is_number_or_gap = |text: &str| written_number(text).is_some() || is_gap_among_numbers(text);
        if self.present().all(|(text, _)| is_number_or_gap(text)) { self.numbered() } else { self.named() }
    }

    fn numbered(&self) -> Result<NodeClasses, Fault> {
        let mut classes = NodeClasses::numbered(&self.of_nodes(written_number))?;
        let words = listed(self.present().filter(|(text, _)| is_gap_among_numbers(text)).map(|(text, _)| shown(text)));
        classes.notes.extend(words.map(|words| format!("Among numbers, {words} means no label.")));
        Ok(classes)
    }

    /// Names are sorted, so the order of the rows does not number them.
    fn named(&self) -> Result<NodeClasses, Fault> {
        if let Some((text, spelling)) = self.present().find(|(text, _)| is_among(text, MAY_BE_MISSING)) {
            let problem = format!("the label {text:?} may be a class or a gap: write '{text} or leave the cell empty");
            return Err(Fault::Invalid { line: spelling.first_line, problem });
        }
        self.refuse_look_alikes()?;
        let names = Vec::from_iter(BTreeSet::from_iter(self.present().map(|(text, _)| self.class_name(text))));
        let labels = self.of_nodes(|text| names.binary_search(&self.class_name(text)).ok());
        let words = self.present().filter(|(text, _)| written_number(text).is_none()).count();
        let are_otherwise_numbers = words == 1 && names.len() > 2;
        let is_lone_word = |text: &str| are_otherwise_numbers && written_number(text).is_none();
        let doubtful = self.present().filter(|(text, _)| is_among(text, UNKNOWN) || is_lone_word(text));
        let notes =
            doubtful.map(|(text, _)| format!("{text:?} is read as a class. For no label, leave its cells empty."));
        Ok(NodeClasses { labels, names, is_declared: false, notes: notes.collect() })
    }

    /// A name that is there in two Unicode forms is one class, in the composed form.
    fn class_name(&self, text: &str) -> String {
        let composed: String = text.nfc().collect();
        unescape_cell(if self.spellings.contains_key(&composed) { &composed } else { text }).to_owned()
    }

    fn refuse_look_alikes(&self) -> Result<(), Fault> {
        let mut looks = BTreeMap::new();
        for (text, spelling) in self.present() {
            if let Some((twin, twin_spelling)) = looks.insert(look_of(unescape_cell(text)), (text, spelling))
                && self.class_name(twin) != self.class_name(text)
            {
                let pair = format!("{} and {}", shown(twin), shown(text));
                let problem = format!("the labels {pair} look like one class: spell them alike, or rename one");
                return Err(Fault::Invalid { line: spelling.first_line.max(twin_spelling.first_line), problem });
            }
        }
        Ok(())
    }

    fn present(&self) -> impl Iterator<Item = (&str, Spelling)> {
        self.spellings
            .iter()
            .map(|(text, &spelling)| (text.as_str(), spelling))
            .filter(|(text, _)| !is_among(text, MISSING))
    }

    /// What `meaning` makes of each node's label. It is asked once for each spelling.
    fn of_nodes<T: Copy>(&self, meaning: impl Fn(&str) -> Option<T>) -> Vec<Option<T>> {
        let mut meanings = vec![None; self.spellings.len()];
        for (text, spelling) in self.present() {
            meanings[spelling.place] = meaning(text);
        }
        self.nodes.iter().map(|&place| meanings[place]).collect()
    }
}

fn is_gap_among_numbers(text: &str) -> bool {
    is_among(text, MAY_BE_MISSING) || is_among(text, UNKNOWN)
}

/// What is left of a name without its case, Unicode form, spacing and closing full stop.
fn look_of(name: &str) -> String {
    let visible = name.trim_end_matches('.').nfkc().filter(|letter| !letter.is_whitespace() && !letter.is_control());
    visible.flat_map(char::to_lowercase).collect()
}
