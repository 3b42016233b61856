#!/usr/bin/env python3
"""Reduces random PTX of growing sizes, and prints what that costs gpu-reduce itself. Needs no GPU.

The bad compiler is `corpus/faulty/miscompile square`, whose time and memory are not counted. Both
sides run on the interpreter, which is.
"""
import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from generate import LANGUAGES, Side, write_case_file, write_kernel

sys.path.append(str(Path(__file__).resolve().parents[1]))
from usage import usage_of  # noqa: E402

MISCOMPILE = Path(__file__).resolve().parents[2] / "corpus/faulty/miscompile"
SQUARE = "\tmul.hi.s32 %tr, %sum, %sum;\n\txor.b32 %sum, %sum, %tr;\n"
SMALL_KERNEL = 1000


def with_one_square(text: str) -> str:
    """Near the middle of the kernel, and before a barrier, which every thread comes to."""
    text = text.replace("mul.hi.s32", "mul.hi.u32")
    place = min((barrier.start() for barrier in re.finditer("\tbar.sync", text)),
                key=lambda start: abs(start - len(text) // 2))
    return text[:place] + SQUARE + text[place:]


def write_case(folder: Path, seed: int, size: int, kernels: int) -> None:
    """The last kernel is launched. Those before it are copies, without the square."""
    write_kernel(folder, LANGUAGES["ptx"], seed, size // kernels)
    source, case = folder / "k.ptx", folder / "case.toml"
    head, kernel = with_one_square(source.read_text()).split(".visible .entry k")
    others = [f"{copy}{kernel.replace(SQUARE, '')}" for copy in range(1, kernels)]
    source.write_text(".visible .entry k".join([head, *others, kernel]))
    bad = shlex.quote(str(MISCOMPILE)) + " square {in} {out}"
    write_case_file(folder, LANGUAGES["ptx"], Side([], "interpreter"), Side([bad], "interpreter"))
    case.write_text(case.read_text().replace("[launch]", '[launch]\nkernel = "k"'))


def cost_of(command: list[str | Path], output: Path, repeat: int) -> str:
    """CPU seconds and peak MiB, of the run with the median time."""
    usages = []
    for _ in range(repeat):
        shutil.rmtree(output, ignore_errors=True)
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        usages.append(usage_of(process))
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, command)
    median = sorted(usages, key=lambda usage: usage.own_seconds)[repeat // 2]
    return f"{median.own_seconds:.2f} | {median.mebibytes:.0f}"


def measure(folder: Path, size: int, options: argparse.Namespace) -> str:
    kernels = max(size // SMALL_KERNEL, 1) if options.many else 1
    case, output = folder / "case", folder / "result"
    write_case(case, options.seed, size, kernels)
    check = cost_of([options.program, "check", case], output, options.repeat)
    reduction = cost_of([options.program, "reduce", case, "-o", output, "-j", "1"], output,
                        options.repeat)
    result = json.loads((output / "result.json").read_text())
    return (f"| {kernels} | {result['original']['instructions']} "
            f"| {(case / 'k.ptx').stat().st_size / 1e6:.2f} | {check} | {reduction} "
            f"| {result['tests']} | {result['reduced']['instructions']} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 10_000, 100_000],
                        help="in instructions, roughly")
    parser.add_argument("--many", action="store_true", help="many small kernels, not one large")
    parser.add_argument("--repeat", type=int, default=3, help="runs, of which the median counts")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--program", default=shutil.which("gpu-reduce") or "build/bin/gpu-reduce")
    parser.add_argument("--keep", type=Path, help="a folder for the cases and their results")
    options = parser.parse_args()

    print("| kernels | instructions | MB | check: s | MiB | reduce: s | MiB | tests | result |")
    print("| ---: " * 9 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for size in options.sizes:
            print(measure((options.keep or Path(scratch)) / str(size), size, options), flush=True)


if __name__ == "__main__":
    main()
