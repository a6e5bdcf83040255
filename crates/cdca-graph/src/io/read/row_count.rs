//! Text states no size. Counting its rows is far faster than parsing them, so a refusal need not wait.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::io::read::Fault;
use crate::limits::{self, Limit};
use crate::memory;

/// A smaller file is parsed within a second anyway.
const WORTH_COUNTING: u64 = 8 << 20;
/// About what the list of edges, and the adjacency that is made of it, take for one edge.
const BYTES_AN_EDGE: u64 = 24;

/// About how many rows a large file has, and 0 for a small one. It is refused if they are past `limit`, or do not fit
/// in memory at `bytes_each`.
pub(super) fn check_rows(path: &Path, limit: Limit, bytes_each: u64) -> Result<usize, Fault> {
    let mut file = File::open(path)?;
    let size = file.metadata()?.len();
    if size < WORTH_COUNTING {
        return Ok(0);
    }
    let most = (memory::available() / bytes_each).min(limit.most as u64);
    let (mut rows, mut seen, mut buffer) = (0, 0, vec![0; 1 << 18]);
    while rows <= most {
        match file.read(&mut buffer)? {
            0 => return Ok(rows as usize),
            read => (rows, seen) = (rows + row_starts(&buffer[..read]), seen + read as u64),
        }
    }
    limit.check(rows as usize)?;
    // The rest of the file only goes into the figure that the refusal gives.
    let estimate = (rows as f64 * size as f64 / seen as f64) as u64;
    Err(memory::OutOfMemory {
        what: format!("the list of {}", limit.what),
        needed: estimate * bytes_each,
        available: most * bytes_each,
    }
    .into())
}

/// The same for a file of edges.
pub(super) fn check_edge_count(path: &Path) -> Result<(), Fault> {
    check_rows(path, limits::EDGES, BYTES_AN_EDGE).map(drop)
}

/// The lines after the first that start with a letter or a digit, quoted or not. No empty row does, so this never
/// counts too many.
fn row_starts(text: &[u8]) -> u64 {
    // Without branches, and with sums that fit a byte, this vectorises.
    let is_name = |byte: u8| (byte.wrapping_sub(b'0') < 10) | ((byte | 0x20).wrapping_sub(b'a') < 26);
    let starts = |((&before, &first), &second): ((&u8, &u8), &u8)| {
        u8::from(((before == b'\n') | (before == b'\r')) & (is_name(first) | ((first == b'"') & is_name(second))))
    };
    let [before, first, second] = [0, 1, 2].map(|skipped| text.get(skipped..).unwrap_or_default().chunks(256));
    let runs = before.zip(first).zip(second);
    runs.map(|((before, first), second)| u64::from(before.iter().zip(first).zip(second).map(starts).sum::<u8>())).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty_rows_are_not_counted() {
        assert_eq!(row_starts(b"id,label\r\n1,a\r\n,\r\n\r\n\"\",\"\"\n\"b\",a\rZ,b\n"), 3);
    }

    #[test]
    fn too_many_rows_are_refused_unparsed() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, b"1234,56\n".repeat(2 << 20)).unwrap();
        let check = |most, bytes_each| {
            crate::io::read::parse_file(file.path(), |path| check_rows(path, Limit { most, what: "edges" }, bytes_each))
        };
        assert!((2_097_000..2_097_152).contains(&check(3_000_000, 1).unwrap()));
        assert!(check(2_000_000, 1).unwrap_err().to_string().contains("more than 2000000 edges"));
        assert!(check(3_000_000, 1 << 30).unwrap_err().to_string().contains("the list of edges needs about"));
    }
}
