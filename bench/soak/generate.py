#!/usr/bin/env python3
"""Writes random cases whose kernels are defined: each has exactly one correct result.

The same seed, size and language give the same case.
"""
import argparse
import json
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterable

import cuda_kernel
import ptx_kernel
from choices import THREADS, WORDS, Choices


@dataclass(frozen=True)
class Side:
    compile: list[str]
    run: str = ""

    def table(self, name: str) -> str:
        keys = {"compile": self.compile, "run": self.run}
        return f"\n[{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n"
                                         for key, value in keys.items() if value)


@dataclass(frozen=True)
class Language:
    source: str
    generate: Callable[[Choices, int], str]
    compiler: str
    """A command in which {} stands for the level of optimisation of ptxas."""


LANGUAGES = {
    "ptx": Language("k.ptx", ptx_kernel.generate, "ptxas -arch=sm_90 -O{}"),
    "cuda": Language("k.cu", cuda_kernel.generate, "nvcc -arch=sm_90 -Xptxas -O{}"),
}


def write_kernel(folder: Path, language: Language, seed: int, size: int) -> None:
    choose = Choices(seed)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / language.source).write_text(language.generate(choose, size))
    words = [choose.number() if choose.chance(0.5) else choose.getrandbits(32)
             for _ in range(THREADS * WORDS)]
    (folder / "in.bin").write_bytes(struct.pack(f"<{len(words)}I", *words))


def write_case_file(folder: Path, language: Language, good: Side, bad: Side) -> None:
    (folder / "case.toml").write_text(f"""\
version = 1
sources = ["{language.source}"]

[launch]
block = {THREADS}
args = [{{ file = "in.bin" }}, {{ zeros = {4 * THREADS * WORDS} }}]
{good.table("good")}{bad.table("bad")}""")


def add_options(parser: argparse.ArgumentParser, count: int, size: int,
                languages: Iterable[str] = LANGUAGES) -> None:
    parser.add_argument("folder", type=Path, help="where to write")
    parser.add_argument("--language", choices=list(languages), default="ptx")
    parser.add_argument("--count", type=int, default=count, help="of kernels")
    parser.add_argument("--seed", type=int, default=0, help="of the first; the others count up")
    parser.add_argument("--size", type=int, default=size, help="in instructions, roughly")


def add_sides(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--good", action="append", help="a command in place of ptxas -O0")
    parser.add_argument("--bad", action="append", help="a command in place of ptxas -O3")


def write_cases(folder: Path, options: argparse.Namespace) -> None:
    language = LANGUAGES[options.language]
    good = Side(options.good or [language.compiler.format(0)])
    bad = Side(options.bad or [language.compiler.format(3)])
    for seed in range(options.seed, options.seed + options.count):
        case = folder / f"{options.language}-{options.size}-{seed}"
        write_kernel(case, language, seed, options.size)
        write_case_file(case, language, good, bad)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser, count=1, size=400)
    add_sides(parser)
    options = parser.parse_args()
    write_cases(options.folder, options)


if __name__ == "__main__":
    main()
