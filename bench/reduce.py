#!/usr/bin/env python3
"""Reduces every case below the given folders, and prints a table of sizes, times and memory.

Each row is the run with the median time, which is that of the whole command.
Memory is the peak of gpu-reduce's own process, without its compilers and workers. The floor is the
life of a CUDA process that does nothing, and the CPU time of all children spread over the cores;
for PTX those are the compilers. Each result is judged again by `gpu-reduce check`.
"""
import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path

from usage import usage_of


@dataclass
class Reduction:
    before: int
    after: int
    lines: int
    threads: int
    tests: int
    seconds: float
    mebibytes: float
    compiling: float
    verdict: str


def cuda_start(program: str) -> float:
    """Seconds for a GPU worker that starts, answers and ends. The least of three. 0 without one."""
    if not Path("/dev/nvidiactl").exists():
        return 0
    worker = Path(program).resolve().parent.parent / "libexec/gpu-reduce/gpu-reduce-gpu"
    times = []
    for _ in range(3):
        start = time.monotonic()
        with subprocess.Popen(worker, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdout and process.stdout.read(1)
            process.kill()
        times.append(time.monotonic() - start)
    return min(times)


def reduce(program: str, case: Path, output: Path, flags: list[str]) -> Reduction:
    shutil.rmtree(output, ignore_errors=True)
    log = output.with_name(output.name + ".log")
    start = time.monotonic()
    with log.open("w") as stream:
        process = subprocess.Popen([program, "reduce", case, "-o", output, *flags],
                                   stdout=stream, stderr=stream)
        usage = usage_of(process)
    seconds = time.monotonic() - start
    if process.returncode != 0:
        raise RuntimeError(log.read_text().strip())

    result = json.loads((output / "result.json").read_text())
    check = json.loads(subprocess.run([program, "check", output, "--json"],
                                      capture_output=True).stdout)
    unit = next(iter(result["reduced"]))
    sources = tomllib.loads((output / "case.toml").read_text())["sources"]
    lines = sum(bool(line.strip()) for name in sources
                for line in (output / name).read_text().splitlines())
    return Reduction(result["original"][unit], result["reduced"][unit], lines,
                     result["reduced"]["threads"], result["tests"], seconds,
                     usage.mebibytes, usage.childrens_seconds,
                     "{verdict}, {validity}, wrong: {wrong}".format(**check))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--program", default=shutil.which("gpu-reduce") or "build/bin/gpu-reduce")
    parser.add_argument("--keep", type=Path, help="a folder for the results and their logs")
    parser.add_argument("--repeat", type=int, default=3, help="runs of each case")
    parser.add_argument("--time-limit", default="600", help="seconds for each run")
    options = parser.parse_args()

    cases = [file.parent for folder in options.folders
             for file in sorted(folder.rglob("case.toml"))]
    print("| case | size | result | lines | threads | tests | seconds | slowest | floor | MiB "
          "| check |")
    print("| --- " + "| ---: " * 9 + "| --- |")
    sizes, start, cores = [], cuda_start(options.program), len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch:
        results = options.keep or Path(scratch)
        results.mkdir(parents=True, exist_ok=True)
        for case in cases:
            try:
                runs = [reduce(options.program, case, results / f"{case.name}.{run}",
                               ["--time-limit", options.time_limit])
                        for run in range(options.repeat)]
            except RuntimeError as error:
                print(f"{case}: {error}", file=sys.stderr)
                continue
            runs.sort(key=lambda run: run.seconds)
            median, slowest = runs[len(runs) // 2], runs[-1]
            sizes.append(median.after)
            print(f"| {case.name} | {median.before} | {median.after} | {median.lines} "
                  f"| {median.threads} | {median.tests} | {median.seconds:.2f} "
                  f"| {slowest.seconds:.2f} | {start + median.compiling / cores:.2f} "
                  f"| {median.mebibytes:.0f} "
                  f"| {' / '.join(sorted({run.verdict for run in runs}))} |", flush=True)
    if sizes:
        print(f"\nResults: median {statistics.median(sizes)}, largest {max(sizes)}.")
    return 0 if len(sizes) == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())
