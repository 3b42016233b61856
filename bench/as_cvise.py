#!/usr/bin/env python3
"""Runs three tests, written as cvise's users write them, under gpu-reduce and under its peers.

Each reducer gets fresh copies of the same generated files, and the same -n.
"""
import argparse
import os
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

from runs import Run, median_of, watch

# Clang crashes on purpose at this pragma, wherever it stands.
CRASH = """#!/bin/bash
clang-14 -fsyntax-only -w -fno-crash-diagnostics -DSAFE a.c || exit 1
clang-14 -c -w -fno-crash-diagnostics a.c 2>&1 | grep -q 'PLEASE submit a bug report'
"""

OUTPUT = """#!/bin/bash
gcc -Werror=uninitialized -Werror=return-type -Werror=implicit -fsigned-char a.c -o one &&
gcc -w -funsigned-char a.c -o two &&
timeout 2 ./one > one.txt && timeout 2 ./two > two.txt &&
! diff one.txt two.txt
"""

SEVERAL = """#!/bin/sh
gcc -w -c a.c && gcc -w -c b.c || exit 1
gcc -r a.o b.o -o both.o 2>&1 | grep -q "multiple definition of .table"
"""

PRELUDE = """int printf(const char *, ...);
struct state { unsigned a, b, cells[8]; };
static struct state global = {1, 2, {3, 4, 5, 6, 7, 8, 9, 10}};
"""


def expression(rng: random.Random, depth: int = 2) -> str:
    if depth == 0:
        constant = f"{rng.randrange(99)}u"
        return rng.choice(["x", "y", "z", "s->a", "s->b", "s->cells[x & 7]", constant])
    return f"({expression(rng, depth - 1)} {rng.choice('+-*^|')} {expression(rng, depth - 1)})"


def function(rng: random.Random, number: int, extra: str) -> str:
    lines = [f"unsigned f{number}(struct state *s, unsigned x) {{",
             f"  unsigned y = x + {number}, z = {rng.randrange(1000)};"]
    for _ in range(6):
        target = rng.choice(["y", "z", "s->a", "s->cells[y & 7]"])
        head = rng.choice([f"if ({expression(rng, 1)} & 1)", "for (int i = 0; i < 3; i++)"])
        lines += [f"  {head} {{", f"    {target} += {expression(rng)};", "  }"]
    call = f"f{number - 1}(s, y)" if number % 5 else "x"
    return "\n".join(lines + [extra, f"  return y ^ z ^ {call};", "}\n"])


def program(lines: int, bug: str) -> str:
    """A defined program that prints a checksum, with the bug in a function halfway."""
    rng = random.Random(1)
    count = lines // 23
    functions = [function(rng, n, bug if n == count // 2 else f"  z += {expression(rng)};")
                 for n in range(count)]
    calls = [f"  sum += f{n}(&global, sum);\n" for n in range(count) if n % 5 == 4]
    main = ["int main(void) {\n  unsigned sum = 0;\n", *calls, '  printf("%u\\n", sum);\n}\n']
    return "".join([PRELUDE, *functions, *main])


def tasks(lines: int) -> dict[str, tuple[str, dict[str, str]]]:
    crash = "#ifndef SAFE\n#pragma clang __debug crash\n#endif"
    return {
        "crash": (CRASH, {"a.c": program(lines, crash)}),
        "output": (OUTPUT, {"a.c": program(lines, "  z += (char)(y | 128);")}),
        "several": (SEVERAL, {
            "a.c": '#include "common.h"\n' + program(lines, ""),
            "b.c": '#include "common.h"\nint first(void) { return table[0] + LIMIT; }\n',
            "common.h": "#define LIMIT 4\ntypedef int cell;\ncell table[LIMIT] = {1, 2};\n"}),
    }


def reduce(command: list[str], test: str, files: dict[str, str], folder: Path, limit: float) -> Run:
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    (folder / "test.sh").write_text(test)
    (folder / "test.sh").chmod(0o755)
    run = watch([*command, "test.sh", *files], folder, lambda: [folder / name for name in files],
                limit)
    subprocess.run(["./test.sh"], cwd=folder, capture_output=True, check=True)
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(tasks(0)))
    parser.add_argument("--program", default=shutil.which("gpu-reduce") or "build/bin/gpu-reduce")
    parser.add_argument("--peers", nargs="*", default=["cvise"])
    parser.add_argument("--lines", type=int, default=2000)
    parser.add_argument("-n", default="2", help="tests at once")
    parser.add_argument("--time-limit", type=float, default=1800, help="seconds for each run")
    parser.add_argument("--repeat", type=int, default=3, help="runs, of which the median counts")
    parser.add_argument("--keep", type=Path, help="a new folder for the results and their logs")
    options = parser.parse_args()

    print("| test | reducer | tokens | result | seconds |")
    print("| --- | --- | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as scratch:
        for task in options.tasks:
            test, files = tasks(options.lines)[task]
            for reducer in [os.path.abspath(options.program), *options.peers]:
                folder = (options.keep or Path(scratch)) / task / Path(reducer).name
                run = median_of([reduce([reducer, "--n", options.n], test, files,
                                        folder / str(number), options.time_limit)
                                 for number in range(options.repeat)])
                print(f"| {task} | {run.tool} | {run.sizes[0][1]} | {run.tokens} | {run.end} |",
                      flush=True)


if __name__ == "__main__":
    main()
