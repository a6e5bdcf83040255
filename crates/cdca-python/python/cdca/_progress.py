"""One line of progress on stderr, in a terminal or a notebook.

`shutil` and `logging` are imported when they are needed, as every start of the package would pay for them.
"""

from __future__ import annotations

import sys
import time

BAR_WIDTH = 20


class Watcher:
    """Gets the progress and the log of one call. Its line is gone when the `with` block ends."""

    def __init__(self, shown: bool | None) -> None:
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._shown = is_watched if shown is None else shown
        self._line = ""
        self._task = ""
        self._first_seen = (0.0, 0)

    def __enter__(self) -> Watcher:
        return self

    def __exit__(self, *exception: object) -> None:
        self._clear()

    def show(self, task: str, done: int, total: int) -> None:
        if not self._shown:
            return
        import shutil

        filled = BAR_WIDTH * done // total
        bar = f"[{'#' * filled}{'-' * (BAR_WIDTH - filled)}] {done}/{total}{self._time_left(task, done, total)}"
        line = f"{task} {bar}"[: shutil.get_terminal_size().columns - 1]
        if line != self._line:
            self._write("\r" + line.ljust(len(self._line)))
            self._line = line

    def log(self, level: str, message: str) -> None:
        import logging

        self._clear()
        logging.getLogger("cdca").log(getattr(logging, level), message)

    def _time_left(self, task: str, done: int, total: int) -> str:
        now = time.monotonic()
        if task != self._task:
            self._task, self._first_seen = task, (now, done)
        start, done_at_start = self._first_seen
        if done <= done_at_start:
            return ""
        seconds = (now - start) * (total - done) / (done - done_at_start)
        return f", {seconds:.0f} s left" if seconds < 120 else f", {seconds / 60:.0f} min left"

    def _clear(self) -> None:
        if self._line:
            self._write("\r" + " " * len(self._line) + "\r")
            self._line = ""

    @staticmethod
    def _write(text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)
