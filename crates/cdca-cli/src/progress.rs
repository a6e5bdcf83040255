//! Progress bars on stderr. They are drawn only on a terminal.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use cdca_eval::sweep::Finished;
use cdca_graph::DownloadProgress;
use cdca_models::Progress;
use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// A bar that clears itself when it is dropped.
pub fn bar(label: String, total: u64, counts: &str) -> ProgressBar {
    let template = format!("{{msg:44}} {{bar:24}} {counts}");
    let style = ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::hidden().with_style(style).with_message(label).with_finish(ProgressFinish::AndClear);
    bar.set_length(total);
    bar
}

/// Shows a bar for each stage of a seed's run while it lasts.
pub fn stages(bars: &MultiProgress, seed: u64) -> Progress {
    let (bars, running) = (bars.clone(), Mutex::new(HashMap::<String, ProgressBar>::new()));
    Arc::new(move |stage, done, total| {
        let mut running = running.lock().unwrap_or_else(PoisonError::into_inner);
        if done == total {
            running.remove(stage);
        } else {
            let new = || bars.add(bar(format!("seed {seed}: {stage}"), total as u64, "{pos}/{len}, {eta} left"));
            running.entry(stage.into()).or_insert_with(new).set_position(done as u64);
        }
    })
}

/// Shows a bar while a file is downloaded.
pub fn downloads() -> impl FnMut(DownloadProgress<'_>) {
    let mut shown: Option<ProgressBar> = None;
    move |progress| {
        let label = format!("downloading {}", progress.file);
        shown.take_if(|bar| bar.message() != label);
        let bar = shown.get_or_insert_with(|| on_stderr(bar(label, 0, "{bytes}/{total_bytes}, {eta} left")));
        bar.set_length(progress.total.unwrap_or(progress.bytes));
        bar.set_position(progress.bytes);
    }
}

/// Reports a sweep's failures, and its progress: as a bar, or without a terminal as a line every half minute.
pub fn cells(total: usize) -> impl Fn(&Finished) + Sync {
    let (bar, last_line) =
        (on_stderr(bar(String::new(), total as u64, "{pos}/{len} cells")), Mutex::new(Instant::now()));
    bar.set_message("sweeping");
    move |finished| {
        let mut last_line = last_line.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(failure) = &finished.failure {
            bar.suspend(|| tracing::error!("{} failed: {failure}", finished.cell));
        }
        bar.inc(1);
        // The mean of all cells so far. Cells differ too much for the bar's own estimate, which follows the latest.
        let done = bar.position() as f64;
        let left = HumanDuration(bar.elapsed().mul_f64((total as f64 - done).max(0.0) / done));
        bar.set_message(format!("sweeping, about {left} left"));
        if bar.is_hidden() && last_line.elapsed() >= Duration::from_secs(30) {
            *last_line = Instant::now();
            tracing::info!("{done} of {total} cells, about {left} left");
        }
    }
}

fn on_stderr(bar: ProgressBar) -> ProgressBar {
    bar.set_draw_target(ProgressDrawTarget::stderr());
    bar
}
