//! Progress bars on stderr. They are drawn only on a terminal.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use cdca_models::Progress;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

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
