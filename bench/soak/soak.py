#!/usr/bin/env python3
"""Reduces random programs against planted faults, and checks each result. Needs no GPU.

A result must be defined, still fail, agree once its fault is off, and be about as small as that
fault allows. Exits with 1 if any is not. FOLDER keeps each case, its result and its log.
"""
import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from faults import FAULTS, Draw, Fault
from generate import add_options
from verify import Flaw, blames_bad_side, judge, verify


@dataclass
class Reduction:
    before: int
    after: int
    tests: int
    fault: Fault


def plant(case: Path, seed: int, options: argparse.Namespace) -> Fault | None:
    """Writes a case with the first fault that changes the kernel's output, if one does."""
    for fault in FAULTS[options.language](Draw(case, seed, options.size, options.peephole)):
        judgement = judge(options.program, case)
        if judgement["verdict"] == "undefined" or judgement["validity"] == "unchecked":
            raise Flaw(f"the original is {judgement['verdict']}: {judgement['message']} "
                       f"{judgement.get('notes', '')}")
        if blames_bad_side(judgement):
            return fault
    return None


def reduce(folder: Path, fault: Fault, options: argparse.Namespace) -> Reduction:
    with (folder / "log").open("w") as log:
        status = subprocess.call([options.program, "reduce", folder / "case", "-o",
                                  folder / "result", "-j", options.jobs, "--time-limit", "600"],
                                 stdout=log, stderr=log)
    if status != 0:
        raise Flaw(f"reduce ended with {status}")
    result = json.loads((folder / "result/result.json").read_text())
    if not result["complete"]:
        raise Flaw("the search did not end")
    with tempfile.TemporaryDirectory() as scratch:
        verify(options.program, folder / "result", Path(scratch))
    unit = next(iter(result["reduced"]))
    return Reduction(result["original"][unit], result["reduced"][unit], result["tests"], fault)


def summarise(reductions: list[Reduction]) -> None:
    print("\n| | median | mean | largest |\n| --- | ---: | ---: | ---: |")
    for name, values in {"original": [it.before for it in reductions],
                         "result": [it.after for it in reductions],
                         "tests": [it.tests for it in reductions]}.items():
        print(f"| {name} | {statistics.median(values):g} | {statistics.mean(values):.1f} "
              f"| {max(values)} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser, count=300, size=150, languages=FAULTS)
    parser.add_argument("--program", type=Path, default="build/bin/gpu-reduce")
    parser.add_argument("--peephole", type=Path, default="build/bin/peephole")
    parser.add_argument("-j", "--jobs", default="1", help="with 1, a run is reproducible")
    options = parser.parse_args()

    reductions, flaws, unshown = [], 0, 0
    for seed in range(options.seed, options.seed + options.count):
        folder = options.folder / f"{options.language}-{options.size}-{seed}"
        shutil.rmtree(folder, ignore_errors=True)
        try:
            if not (fault := plant(folder / "case", seed, options)):
                unshown += 1
                continue
            reductions.append(done := reduce(folder, fault, options))
            print(f"{folder.name}: {done.before} to {done.after} in {done.tests} tests; "
                  f"the fault is '{fault.text}'", flush=True)
            if done.after > fault.largest_result:
                raise Flaw(f"the result is larger than {fault.largest_result}")
        except (Flaw, subprocess.TimeoutExpired) as flaw:
            flaws += 1
            print(f"{folder.name}: FLAW: {flaw}", flush=True)

    if reductions:
        summarise(reductions)
    print(f"\n{len(reductions)} reductions, {flaws} flaws; in {unshown} kernels no fault showed.")
    if not shutil.which("ptxas"):
        print("There is no CUDA toolkit, so ptxas and nvcc saw no result.")
    return 0 if reductions and flaws == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
