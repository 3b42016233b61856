"""Writes a random program in one of the languages, and cases with one planted fault each."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

import fortran_program
from choices import Choices
from generate import LANGUAGES, Language, Side, write_case_file, write_kernel
from verify import HERE, run

CLANG = ["clang++-22", "-O1", "--cuda-gpu-arch=sm_80", "--cuda-feature=+ptx80", "-nocudainc",
         "-nocudalib", "-include", str(HERE / "intrinsics.h")]
LLC = ["llc-22", "-mcpu=sm_80", "-mattr=+ptx80"]
GFORTRAN = "gfortran -ffree-line-length-none -fopenacc -foffload=disable"
LONGEST_CHAIN = 3
MOST_DRAWS = 100


@dataclass
class Fault:
    text: str
    largest_result: int
    """In instructions of PTX or IR, or else in tokens."""


@dataclass
class Draw:
    case: Path
    seed: int
    size: int
    peephole: Path


def peephole_faults(draw: Draw, language: Language, front_end: list[str],
                    bound: Callable[[int], int]) -> Iterator[Fault]:
    """`bound` takes the instructions of a plain kernel that shows the fault."""
    length = 1 + draw.seed % LONGEST_CHAIN
    for number in range(draw.seed * MOST_DRAWS, (draw.seed + 1) * MOST_DRAWS):
        drawn = run(draw.peephole, "draw", draw.case / "k.ptx", str(number), str(length))
        text, size = drawn.decode().splitlines()
        if len(text.split(";")) < length:
            continue
        faulty = shlex.join([str(draw.peephole.resolve()), text]) + " {in} {out}"
        write_case_file(draw.case, language, Side(front_end, "interpreter"),
                        Side([*front_end, faulty], "interpreter"))
        # No two threads may store to one place, so each computes an address in shared memory.
        yield Fault(text, bound(int(size) + 2 * (".shared" in text)))


def in_ptx(draw: Draw) -> Iterator[Fault]:
    write_kernel(draw.case, LANGUAGES["ptx"], draw.seed, draw.size)
    return peephole_faults(draw, LANGUAGES["ptx"], [], lambda size: size + 3)


def in_cuda(draw: Draw) -> Iterator[Fault]:
    write_kernel(draw.case, LANGUAGES["cuda"], draw.seed, draw.size)
    run(*CLANG, "--cuda-device-only", "-S", draw.case / "k.cu", "-o", draw.case / "k.ptx")
    return peephole_faults(draw, LANGUAGES["cuda"], [shlex.join(CLANG)], lambda size: 15 * size)


def in_ir(draw: Draw) -> Iterator[Fault]:
    write_kernel(draw.case, LANGUAGES["cuda"], draw.seed, draw.size)
    run(*CLANG, "--cuda-device-only", "-S", "-emit-llvm", draw.case / "k.cu",
        "-o", draw.case / "k.ll")
    run(*LLC, draw.case / "k.ll", "-o", draw.case / "k.ptx")
    language = Language("k.ll", LANGUAGES["cuda"].generate, "")
    return peephole_faults(draw, language, [shlex.join(LLC)], lambda size: 2 * size + 3)


def in_fortran(draw: Draw) -> Iterator[Fault]:
    choose = Choices(draw.seed)
    draw.case.mkdir(parents=True)
    (draw.case / "p.f90").write_text(fortran_program.generate(choose, draw.size))
    for text in choose.sample(fortran_program.FAULTS, len(fortran_program.FAULTS)):
        faulty = shlex.join([str(HERE / "miscompile-fortran"), text]) + " {in} {out}"
        (draw.case / "case.toml").write_text(
            'version = 1\nsources = ["p.f90"]\n'
            f"{Side([GFORTRAN], 'host').table('good')}{Side([faulty], 'host').table('bad')}")
        yield Fault(text, 100)


FAULTS = {"ptx": in_ptx, "cuda": in_cuda, "ir": in_ir, "fortran": in_fortran}
"""Each leaves the case of a fault in place while it yields that fault."""
