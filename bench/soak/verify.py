"""Judges a reduced case afresh, and with tools that had no part in its reduction."""
import json
import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent


class Flaw(Exception):
    """What is wrong with a result."""


def run(*command: str | Path) -> bytes:
    done = subprocess.run(command, capture_output=True, timeout=600)
    if done.returncode != 0:
        words = done.stderr.decode(errors="replace").strip()[-300:]
        raise Flaw(f"{Path(command[0]).name} ended with {done.returncode}: {words}")
    return done.stdout


def judge(program: Path, case: Path, **variables: str) -> dict[str, Any]:
    done = subprocess.run([program, "check", case, "--json"], capture_output=True, timeout=600,
                          env=os.environ | variables)
    if not done.stdout:
        raise Flaw(f"check ended with {done.returncode}")
    return dict(json.loads(done.stdout))


def blames_bad_side(judgement: dict[str, Any]) -> bool:
    """For a wrong value, and not for a fault or a hang."""
    return (judgement["verdict"] == "mismatch" and judgement["wrong"] == "bad"
            and (judgement["validity"] == "sanitized" or "differences" in judgement))


def bytes_of(argument: dict[str, Any], case: Path) -> bytes:
    kind, value = next(item for item in argument.items() if item[0] != "type")
    if kind == "file":
        return case.joinpath(value).read_bytes()
    if kind == "zeros":
        return bytes(int(value))
    if kind == "bytes":
        return bytes.fromhex(value)
    return (int(str(value), 0) % (1 << 64)).to_bytes(8, "little")


def without_assembly(text: str) -> str:
    """A slice inlines the PTX of intrinsics.h. The host has a function for each instruction."""
    rows = re.findall(r'BY_PARTS\((\w+), "(\S+)"', (HERE / "intrinsics.h").read_text())
    functions = {instruction: name for name, instruction in rows}

    def call(statement: re.Match[str]) -> str:
        instruction, left, right, result, inputs = statement.groups("")
        values = re.split(r',?\s*"r"', inputs)
        operands = (values[int(it[1:])] if it.startswith("%") else it for it in (left, right))
        return f"{result} = {functions[instruction]}({', '.join(operands)});"

    return re.sub(r'asm\("(\S+) %0, (\S+), (\S+), \S+;"\s*:\s*"=r"\(([^;:]+?)\)\s*(?::([^;]*))?\);',
                  call, text)


def host_program(source: Path, launch: dict[str, Any]) -> str:
    """It prints the buffers, one after another."""
    lines = [f'#include "{path}"' for path in (HERE / "host_launch.h", HERE / "intrinsics.h")]
    lines.append(without_assembly(source.read_text()))
    arguments, prints = [], []
    for i, argument in enumerate(launch["args"]):
        data = bytes_of(argument, source.parent)
        lines.append(f"alignas(16) unsigned char bytes{i}[] = {{{','.join(map(str, data))}}};")
        arguments.append(f"Argument{{bytes{i}}}")
        if "file" in argument or "zeros" in argument:
            prints.append(f"fwrite(bytes{i}, 1, {len(data)}, stdout);")
    lines.append(f"void call() {{ k({', '.join(arguments)}); }}")
    lines.append(f"int main() {{ launch<call>({launch['block']}); {' '.join(prints)} }}")
    return "\n".join(lines)


def run_on_host(program: Path, source: Path, launch: dict[str, Any], scratch: Path) -> None:
    """The kernel passes UBSan, and computes what the good side does."""
    (scratch / "host.cpp").write_text(host_program(source, launch))
    run("clang++-22", "-std=c++20", "-w", "-pthread", "-fsanitize=undefined,local-bounds",
        "-fsanitize-trap=all", "-ftrivial-auto-var-init=pattern", scratch / "host.cpp",
        "-o", scratch / "host")
    run(program, "run", source.parent, "--side", "good", "-o", scratch / "good")
    buffers = sorted((scratch / "good").glob("arg*.bin"), key=lambda path: int(path.stem[3:]))
    if run(scratch / "host") != b"".join(path.read_bytes() for path in buffers):
        raise Flaw("the host computes something else than the good side")


def verify(program: Path, case: Path, scratch: Path) -> None:
    """Raises a Flaw. Leaves out what needs the CUDA toolkit where that is missing."""
    if not blames_bad_side(judgement := judge(program, case)):
        raise Flaw("check says {verdict}, {validity}, wrong: {wrong}".format(**judgement))
    if (mended := judge(program, case, MENDED="1"))["verdict"] != "agree":
        raise Flaw("without the fault, check says {verdict}: {message}".format(**mended))
    table = tomllib.loads((case / "case.toml").read_text())
    source = case / table["sources"][0]
    compiler = ["ptxas", "-O0"] if source.suffix == ".ptx" else ["nvcc", "-cubin"]
    if source.suffix in (".ptx", ".cu") and shutil.which(compiler[0]):
        run(*compiler, "-arch=sm_90", source, "-o", scratch / "k.cubin")
    if source.suffix == ".cu":
        run_on_host(program, source, table["launch"], scratch)
