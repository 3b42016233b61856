#!/usr/bin/env python3
"""Shows what each pass earns: reduces the cases, and then each again without a pass that won in it.

Every reduction has one job, and so is reproducible; several run side by side.
"""
import argparse
import json
import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

STEPS_OF_THE_SEARCH = {"clean-up", "merge", "tidy"}


@dataclass
class Reduction:
    size: tuple[int, ...]
    tests: int
    scores: dict[str, dict[str, int]]


def reduce(program: str, case: Path, *flags: str) -> Reduction:
    with tempfile.TemporaryDirectory() as output:
        subprocess.run([program, "reduce", case, "-o", output, "-j", "1", *flags], check=True,
                       capture_output=True)
        result = json.loads((Path(output) / "result.json").read_text())
    scores = {name: score for name, score in result["passes"].items()
              if name not in STEPS_OF_THE_SEARCH}
    return Reduction(tuple(result["reduced"].values()), result["tests"], scores)


def row(name: str, whole: list[Reduction], without: dict[int, Reduction]) -> str:
    """`without` has the reductions without the pass, by the index of their case."""
    scores = [it.scores[name] for it in whole if name in it.scores]
    # Where a pass never wins, leaving it out just saves its tests.
    more_tests = sum(without[index].tests - it.tests if index in without
                     else -it.scores.get(name, {"tests": 0})["tests"]
                     for index, it in enumerate(whole))
    larger = sum(it.size > whole[index].size for index, it in without.items())
    smaller = sum(it.size < whole[index].size for index, it in without.items())
    tests, wins = (sum(score[key] for score in scores) for key in ("tests", "wins"))
    return f"| `{name}` | {tests} | {wins} | {larger} | {smaller} | {more_tests:+} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--program", default=shutil.which("gpu-reduce") or "build/bin/gpu-reduce")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--only", help="a list of the passes to look at, with commas")
    options = parser.parse_args()

    with ThreadPoolExecutor(options.jobs) as pool:
        whole = list(pool.map(lambda case: reduce(options.program, case), options.cases))
        names = (options.only.split(",") if options.only
                 else sorted({name for it in whole for name in it.scores}))
        pending = {name: {index: pool.submit(reduce, options.program, case, "--remove-pass", name)
                          for index, case in enumerate(options.cases)
                          if whole[index].scores.get(name, {}).get("wins")}
                   for name in names}
        print(f"{len(whole)} cases, {sum(it.tests for it in whole)} tests.\n")
        print("| pass | tests | wins | without it: larger results | smaller ones | tests |")
        print("| --- | ---: | ---: | ---: | ---: | ---: |")
        for name, futures in pending.items():
            without = {index: future.result() for index, future in futures.items()}
            print(row(name, whole, without), flush=True)


if __name__ == "__main__":
    main()
