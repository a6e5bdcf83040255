//! Numbers with a decimal point or a decimal comma.

use crate::io::read::{Fault, ensure, fault, shown};

/// Reads the numbers of one file, and refuses those whose mark could also separate thousands.
pub(super) struct Decimals {
    /// The decimal mark that the file has used so far.
    mark: Option<u8>,
    /// Whether the file has shown that mark to be decimal.
    is_settled: bool,
    /// The first number, such as `1,234`, that could be read in two ways.
    doubt: Option<Fault>,
    /// Semicolons come from places where a point separates thousands.
    trusts_points: bool,
}

impl Decimals {
    pub fn new(separator: u8) -> Self {
        Self { mark: None, is_settled: false, doubt: None, trusts_points: separator != b';' }
    }

    pub fn parse(&mut self, cell: &str, line: u64) -> Result<f32, Fault> {
        if let &[digit @ b'0'..=b'9'] = cell.as_bytes() {
            return Ok(f32::from(digit - b'0'));
        }
        let mark_at = cell.bytes().position(|byte| byte == b'.' || byte == b',');
        let mark = mark_at.map(|at| cell.as_bytes()[at]);
        let parsed = if mark == Some(b',') { cell.replacen(',', ".", 1).parse::<f32>() } else { cell.parse() };
        let value = match parsed {
            Ok(value) if value.is_finite() => value,
            _ if cell.eq_ignore_ascii_case("true") => 1.0,
            _ if cell.eq_ignore_ascii_case("false") => 0.0,
            _ if cell.is_empty() => return Err(fault!("is empty, but needs a number")),
            _ => return Err(fault!("holds {}, but needs a plain finite number", shown(cell))),
        };
        if let Some((at, mark)) = mark_at.zip(mark) {
            let agrees = *self.mark.get_or_insert(mark) == mark;
            ensure!(agrees, "holds {}, but earlier numbers have the other decimal mark: use one", shown(cell));
            if !self.is_settled {
                self.is_settled =
                    (mark == b'.' && self.trusts_points) || !could_be_thousands(&cell[..at], &cell[at + 1..]);
                self.doubt.get_or_insert_with(|| {
                    let advice = "save the file with commas, decimal points and no thousands separators";
                    fault!("{} may have a decimal mark or a thousands separator: {advice}", shown(cell)).at_line(line)
                });
            }
        }
        Ok(value)
    }

    /// Call this once all numbers are read.
    pub fn finish(self) -> Result<(), Fault> {
        self.doubt.filter(|_| !self.is_settled).map_or(Ok(()), Err)
    }
}

fn could_be_thousands(before: &str, after: &str) -> bool {
    let before = before.trim_start_matches(['-', '+']);
    let is_group = after.len() == 3 && after.bytes().all(|byte| byte.is_ascii_digit());
    is_group && (1..=3).contains(&before.len()) && !before.starts_with('0')
}
