#!/usr/bin/env python3
"""Reduces each case with gpu-reduce and then with a peer: llvm-reduce for IR, and else C-Vise.

Writes table.md, plot.svg and runs.json, and keeps the last result and log. Cases that an earlier
run left in the same folder stay in the table and the plot.
"""
import argparse
import dataclasses
import json
import os
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

from plot import plot
from runs import Run, median_of, watch

HEAD = ("| case | tokens | gpu-reduce | seconds | peer | its result | reached after | ended after "
        "| gpu-reduce as small after | sooner |\n"
        "| --- | ---: | ---: | ---: | --- | ---: | ---: | ---: | ---: | ---: |")

# A new process for each try, as a user would write it. The good side's compiler turns most
# candidates away before CUDA starts.
FRESH_TEST = """#!/bin/sh
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r {case}/. "$copy" && cp -f {candidates} || exit 1
cd "$copy" && {filter} && {program} check . --json >verdict.json || exit 1
grep -q '"validity": "{validity}"' verdict.json && grep -q '"wrong": "{wrong}"' verdict.json
"""


def sources_of(case: Path) -> list[Path]:
    return [case / name for name in tomllib.loads((case / "case.toml").read_text())["sources"]]


def fresh_test(program: str, case: Path) -> str:
    names = [shlex.quote(source.name) for source in sources_of(case)]
    good = str(tomllib.loads((case / "case.toml").read_text())["good"].get("compile"))
    verdict = json.loads((case / "result.json").read_text())
    return FRESH_TEST.format(
        case=shlex.quote(str(case)), program=shlex.quote(program),
        candidates=f'"$1" "$copy"/{names[0]}' if names[0].endswith(".ll")
        else " ".join([*names, '"$copy"']),
        filter=f"{good} {names[0]} -o filter.cubin" if good.startswith("ptxas ") else "true",
        validity=verdict["validity"], wrong=verdict["wrong"])


def crash_test(pattern: str, case: Path) -> str:
    """The compiler alone, which is all that a crash takes."""
    source = sources_of(case)[0]
    line = tomllib.loads((case / "case.toml").read_text())["bad"]["compile"]
    rest = '"$1"' if source.suffix == ".ll" else (
        f"--cuda-device-only -fno-crash-diagnostics -S {shlex.quote(source.name)}")
    return ("#!/bin/sh\nexport LLVM_DISABLE_SYMBOLIZATION=1\n"
            f"{line} {rest} -o /dev/null 2>&1 | grep -q {shlex.quote(pattern)}\n")


def warm_test(program: str, case: Path) -> str:
    return subprocess.check_output([program, "script", case, "--idle", "5"], text=True)


def run_peer(options: argparse.Namespace, case: Path, folder: Path) -> Run:
    # A written case stands alone. At this limit, and without these steps, it is still the original.
    original = folder / "original"
    subprocess.run([options.program, "reduce", case, "-o", original, "--time-limit", "0",
                    "--remove-pass", "slice,first-launch,first-region"],
                   check=True, capture_output=True)
    test = folder / "test.sh"
    test.write_text(crash_test(options.crash, case) if options.crash else
                    (warm_test if options.warm else fresh_test)(options.program, original))
    test.chmod(0o755)

    shutil.copytree(original, folder / "peer")
    sources = sources_of(folder / "peer")
    if sources[0].suffix == ".ll":
        command = [options.llvm_reduce, "--test", str(test), "--in-place"]
    else:
        language = [] if sources[0].suffix in (".c", ".cpp", ".cu") else ["--not-c"]
        command = ["cvise", "--n", options.jobs, "--tidy", "--skip-key-off", *language, str(test)]
    return watch(command + [source.name for source in sources], folder / "peer", lambda: sources,
                 options.time_limit)


def compare(options: argparse.Namespace, case: Path, folder: Path) -> list[Run]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    ours = watch([options.program, "reduce", str(case), "-o", "ours", "-j", options.jobs],
                 folder, lambda: sources_of(folder / "ours"), options.time_limit)
    subprocess.run([options.program, "check", folder / "ours"], check=True, capture_output=True)
    return [ours, run_peer(options, case, folder)]


def row(case: str, ours: Run, peer: Run) -> str:
    reached, matched = peer.reaches(peer.tokens) or 0, ours.reaches(peer.tokens)
    lead = f"{matched:.2f} | {reached / matched:.0f}×" if matched else "never |"
    return (f"| `{case}` | {peer.sizes[0][1]} | {ours.tokens} | {ours.end} | {peer.tool} "
            f"| {peer.tokens} | {reached:.1f} | {peer.end} | {lead} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--program", default=shutil.which("gpu-reduce") or "build/bin/gpu-reduce")
    parser.add_argument("--llvm-reduce", default="llvm-reduce-14")
    parser.add_argument("--jobs", default=str(len(os.sched_getaffinity(0))))
    parser.add_argument("--time-limit", type=float, default=3600, help="seconds for each tool")
    parser.add_argument("--repeat", type=int, default=3, help="runs, of which the median counts")
    parser.add_argument("--warm", action="store_true",
                        help="give the peer the faster test that `gpu-reduce script` prints")
    parser.add_argument("--crash", metavar="PATTERN",
                        help="give the peer a test that looks for this in the compiler's messages")
    options = parser.parse_args()
    options.program = str(Path(options.program).resolve())
    output = options.output.resolve()
    saved = output / "runs.json"
    if output.exists() and not saved.exists():
        parser.error(f"{output} exists, and holds no earlier run")
    earlier = json.loads(saved.read_text()) if saved.exists() else {}
    comparisons = {case: [Run(**run) for run in runs] for case, runs in earlier.items()}

    print(HEAD)
    for case in [path.resolve() for path in options.cases]:
        pairs = [compare(options, case, output / case.name) for _ in range(options.repeat)]
        comparisons[case.name] = [median_of(list(runs)) for runs in zip(*pairs)]
        print(row(case.name, *comparisons[case.name]), flush=True)
        rows = [row(name, *runs) for name, runs in comparisons.items()]
        (output / "table.md").write_text("\n".join([HEAD, *rows]) + "\n")
        saved.write_text(json.dumps(comparisons, default=dataclasses.asdict))
        plot(comparisons, output / "plot.svg")


if __name__ == "__main__":
    main()
