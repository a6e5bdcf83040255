//! Numbers with a decimal point or a decimal comma.

use crate::io::read::other_formats::Recipe;
use crate::io::read::{Fault, ensure, fault, shown};
use crate::whole_number;

/// Reads the numbers of one file, and refuses those whose mark could also separate thousands or the items of a list.
pub(super) struct Decimals {
    /// The decimal mark that the file has used so far.
    mark: Option<u8>,
    /// Whether the mark may separate thousands, as in `1,234`.
    thousands: SecondReading,
    /// Whether a comma may separate two numbers, as in `2,59`.
    lists: SecondReading,
    /// Semicolons come from places where a point separates thousands.
    trusts_points: bool,
}

/// Another way to read a file's numbers.
enum SecondReading {
    /// With the refusal for the first number that allows it.
    Open(Option<Fault>),
    RuledOut,
}

impl SecondReading {
    /// Takes in a number that allows this reading or rules it out.
    fn weigh(&mut self, allows: impl FnOnce() -> bool, refusal: impl FnOnce() -> Fault) {
        if let Self::Open(first) = self {
            if allows() { _ = first.get_or_insert_with(refusal) } else { *self = Self::RuledOut }
        }
    }
}

impl Decimals {
    pub fn new(separator: u8, may_hold_lists: bool) -> Self {
        let lists = if may_hold_lists { SecondReading::Open(None) } else { SecondReading::RuledOut };
        Self { mark: None, thousands: SecondReading::Open(None), lists, trusts_points: separator != b';' }
    }

    pub fn parse(&mut self, cell: &str, line: u64) -> Result<f32, Fault> {
        if let &[digit @ b'0'..=b'9'] = cell.as_bytes() {
            return Ok(f32::from(digit - b'0'));
        }
        ensure!(!cell.is_empty(), "is empty, but needs a number");
        let mark_at = cell.bytes().position(|byte| byte == b'.' || byte == b',');
        let value = value_of(cell, mark_at.is_some_and(|at| cell.as_bytes()[at] == b','));
        let value = value.ok_or_else(|| fault!("holds {}, but needs a plain finite number", shown(cell)))?;
        mark_at.map_or(Ok(()), |at| self.weigh_mark(cell, at, line)).map(|()| value)
    }

    fn weigh_mark(&mut self, cell: &str, at: usize, line: u64) -> Result<(), Fault> {
        const ADVICE: &str = "save the file with commas, decimal points and no thousands separators";
        let mark = cell.as_bytes()[at];
        let (before, after) = (&cell[..at], &cell[at + 1..]);
        let agrees = *self.mark.get_or_insert(mark) == mark;
        ensure!(agrees, "holds {}, but earlier numbers have the other decimal mark: {ADVICE}", shown(cell));
        self.thousands.weigh(
            || (mark == b',' || !self.trusts_points) && could_be_thousands(before, after),
            || fault!("{} may have a decimal mark or a thousands separator: {ADVICE}", shown(cell)).at_line(line),
        );
        self.lists.weigh(
            || mark == b',' && whole_number(before).and(whole_number(after)).is_some(),
            || {
                let advice =
                    format!("write a decimal with a point, and give a list a column for each value. {}", Recipe::Dgl);
                fault!("{} is ambiguous, as it may be one number or a list of two: {advice}", shown(cell)).at_line(line)
            },
        );
        Ok(())
    }

    /// Call this once all numbers are read.
    pub fn finish(self) -> Result<(), Fault> {
        match (self.thousands, self.lists) {
            (SecondReading::Open(Some(refusal)), _) | (_, SecondReading::Open(Some(refusal))) => Err(refusal),
            _ => Ok(()),
        }
    }
}

fn value_of(cell: &str, has_comma: bool) -> Option<f32> {
    let parsed = if has_comma { cell.replacen(',', ".", 1).parse::<f32>() } else { cell.parse() };
    parsed.ok().filter(|value| value.is_finite()).or_else(|| truth_value(cell).map(f32::from))
}

pub(super) fn is_number(cell: &str) -> bool {
    value_of(cell, true).is_some()
}

/// Whether a cell holds several numbers, as in `[0.5, 1]`. Those in `1,234.5` are one.
pub(super) fn is_list(cell: &str) -> bool {
    let items = Vec::from_iter(cell.split([',', ';', ' ', '[', ']', '(', ')']).filter(|item| !item.is_empty()));
    let is_grouped = |pair: &[&str]| could_be_thousands(pair[0], pair[1].split('.').next().unwrap_or_default());
    items.len() > 1 && items.iter().all(|item| item.parse::<f32>().is_ok()) && !is_grouped(&items)
}

pub(super) fn truth_value(cell: &str) -> Option<bool> {
    [false, true].into_iter().find(|&value| cell.eq_ignore_ascii_case(if value { "true" } else { "false" }))
}

fn could_be_thousands(before: &str, after: &str) -> bool {
    let before = before.trim_start_matches(['-', '+']);
    let is_group = after.len() == 3 && after.bytes().all(|byte| byte.is_ascii_digit());
    is_group && (1..=3).contains(&before.len()) && !before.starts_with('0')
}
