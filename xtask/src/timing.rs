//! Timing runs of the binary.

use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::ensure;

pub const EPOCHS: u32 = 200;
pub const ROUNDS: u32 = 300;
pub const OD_EPOCHS: u32 = 100;

/// The wall time of a whole process and, on Linux, its peak resident memory in MB.
pub fn measure(command: &mut Command) -> anyhow::Result<(f64, Option<u64>)> {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::null()).spawn()?;
    let (status_file, (running, ended)) = (format!("/proc/{}/status", child.id()), mpsc::channel::<()>());
    let watcher = std::thread::spawn(move || {
        let high_water_mark = || -> Option<u64> {
            let kibibytes: u64 = std::fs::read_to_string(&status_file)
                .ok()?
                .split_once("VmHWM:")?
                .1
                .split_whitespace()
                .next()?
                .parse()
                .ok()?;
            Some(kibibytes * 1024 / 1_000_000)
        };
        let mut peak = None;
        while ended.recv_timeout(Duration::from_millis(10)) == Err(RecvTimeoutError::Timeout) {
            peak = peak.max(high_water_mark());
        }
        peak
    });
    let (status, seconds) = (child.wait()?, start.elapsed().as_secs_f64());
    drop(running);
    ensure!(status.success(), "cdca ended with {status}");
    Ok((seconds, watcher.join().ok().flatten()))
}
