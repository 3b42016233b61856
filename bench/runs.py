"""Watches a reducer at work, and notes the size of its result over time."""
import os
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tokens import tokens_in


@dataclass
class Run:
    tool: str
    sizes: list[tuple[float, int]]  # Seconds, and the tokens from then on.
    seconds: float
    finished: bool

    @property
    def tokens(self) -> int:
        return self.sizes[-1][1]

    @property
    def end(self) -> str:
        return f"{self.seconds:.1f}" if self.finished else f"stopped at {self.seconds:.0f}"

    def reaches(self, tokens: int) -> float | None:
        """For good: a peer may write a smaller file and then take it back."""
        reached = None
        for seconds, size in reversed(self.sizes):
            if size > tokens:
                break
            reached = seconds
        return reached


def median_of(runs: list[Run]) -> Run:
    """By time or, among those that were stopped, by size."""
    def rank(run: Run) -> tuple[bool, float]:
        return not run.finished, run.seconds if run.finished else run.tokens
    return sorted(runs, key=rank)[len(runs) // 2]


def stop(process: subprocess.Popen[bytes]) -> None:
    os.killpg(process.pid, signal.SIGTERM)
    try:
        process.wait(5)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)


def watch(command: list[str], folder: Path, results: Callable[[], list[Path]],
          time_limit: float) -> Run:
    """`results` names the files that hold the best result at the moment."""
    start = time.monotonic()
    sizes: list[tuple[float, int]] = []
    seen: list[bytes] = []
    temporary, log = folder / "tmp", folder / "log"
    temporary.mkdir(exist_ok=True)
    with log.open("a") as stream:
        process = subprocess.Popen(command, cwd=folder, env=os.environ | {"TMPDIR": str(temporary)},
                                   stdin=subprocess.DEVNULL, stdout=stream, stderr=stream,
                                   start_new_session=True)
    try:
        while True:
            finished = process.poll() is not None
            seconds = time.monotonic() - start
            try:
                files = results()
                contents = [file.read_bytes() for file in files]
                if contents != seen and any(contents):
                    sizes.append((seconds, tokens_in(*files)))
                    seen = contents
            except FileNotFoundError:
                pass  # There is no result yet, or it is being replaced.
            if finished or seconds > time_limit:
                break
            time.sleep(min(0.005 + seconds / 100, 0.25))
    finally:
        if process.poll() is None:
            stop(process)
    if not sizes or (finished and process.returncode != 0):
        raise RuntimeError(f"{command[0]} failed:\n{log.read_text()[-2000:]}")
    return Run(Path(command[0]).name, sizes, seconds, finished)
