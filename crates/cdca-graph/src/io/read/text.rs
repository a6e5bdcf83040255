//! Text files in any encoding with a mark, and with any line ends.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::io::read::Fault;
use crate::limits;

/// The file as UTF-8.
pub(super) fn decoded(path: &Path) -> Result<impl Read + use<>, Fault> {
    let file = File::open(path)?;
    limits::check_unpacked(file.metadata()?.len())?;
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file))
}

/// The file as UTF-8 whose every line ends in `\n`.
pub(super) fn open_text(path: &Path) -> Result<impl BufRead + use<>, Fault> {
    let text = decoded(path)?;
    Ok(BufReader::with_capacity(1 << 16, Newlines { text, after_return: false, line_bytes: 0 }.chain(&b"\n"[..])))
}

/// Turns CRLF and CR into LF, which is all that the CSV reader counts lines by, and bounds the length of a line.
struct Newlines<R> {
    text: R,
    after_return: bool,
    line_bytes: usize,
}

impl<R: Read> Read for Newlines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (read, mut kept) = (self.text.read(buffer)?, 0);
        for at in 0..read {
            let byte = buffer[at];
            if !(std::mem::replace(&mut self.after_return, byte == b'\r') && byte == b'\n') {
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += 1;
            }
        }
        self.line_bytes = buffer[..kept].iter().rev().position(|&byte| byte == b'\n').unwrap_or(self.line_bytes + kept);
        if self.line_bytes > limits::LINE_BYTES.most {
            let problem = format!("a line is longer than the limit of {} bytes", limits::LINE_BYTES.most);
            return Err(io::Error::new(io::ErrorKind::InvalidData, problem));
        }
        if kept == 0 && read > 0 { self.read(buffer) } else { Ok(kept) }
    }
}
