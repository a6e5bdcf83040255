use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// A thread that has found no work for this long stops looking. So it wastes little, and never blocks its pool.
const PATIENCE: Duration = Duration::from_millis(50);

/// Runs `side` beside `main`, as `rayon::join` does. The thread that has finished `side` then stays awake for the
/// kernels of `main`: most of those take less time than waking a thread does.
pub(super) fn beside<M: Send, S: Send>(main: impl FnOnce() -> M + Send, side: impl FnOnce() -> S + Send) -> (M, S) {
    let has_ended = AtomicBool::new(false);
    let main = || {
        let result = main();
        has_ended.store(true, Ordering::Relaxed);
        result
    };
    let side = || {
        let result = side();
        let mut last_work = Instant::now();
        while !has_ended.load(Ordering::Relaxed) && last_work.elapsed() < PATIENCE {
            match rayon::yield_now() {
                Some(rayon::Yield::Executed) => last_work = Instant::now(),
                _ => std::thread::yield_now(),
            }
        }
        result
    };
    rayon::join(main, side)
}
