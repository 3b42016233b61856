"""A matrix product on Triton's tensor descriptors. ptxas miscompiles its epilogue with --bug."""
# mypy: ignore-errors

import argparse

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

SIZE, TILE, STEP = 256, 64, 64


@triton.jit
def multiply(a, b, c, size, TILE: tl.constexpr, STEP: tl.constexpr, BUG: tl.constexpr):
    row, column = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, size, STEP):
        total = tl.dot(a.load([row, start]), b.load([column, start]).T, total)
    result = total.to(tl.int32)
    if BUG:
        index = tl.arange(0, TILE)[:, None] * size + tl.arange(0, TILE)[None, :]
        result = tl.inline_asm_elementwise(
            "{ .reg .b32 t; lop3.b32 t, $1, $2, $2, 161; xor.b32 $0, $1, t; }",
            "=r,r,r", [result, index], dtype=tl.int32, is_pure=True, pack=1)
    c.store([row, column], result)


@triton.autotune([triton.Config({"TILE": TILE}, num_stages=stages) for stages in (2, 3)], ["size"])
@triton.jit
def multiply_on_device(a, b, c, size, TILE: tl.constexpr, STEP: tl.constexpr, BUG: tl.constexpr):
    multiply(tl.make_tensor_descriptor(a, [size, size], [size, 1], [TILE, STEP]),
             tl.make_tensor_descriptor(b, [size, size], [size, 1], [TILE, STEP]),
             tl.make_tensor_descriptor(c, [size, size], [size, 1], [TILE, TILE]),
             size, TILE, STEP, BUG)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("made_on", choices=["host", "device"])
    parser.add_argument("--bug", action="store_true")
    options = parser.parse_args()

    torch.manual_seed(0)
    a, b = (torch.randint(-4, 5, (SIZE, SIZE)).half().cuda() for _ in range(2))
    c = torch.empty(SIZE, SIZE, dtype=torch.int32, device="cuda")
    grid = (SIZE // TILE, SIZE // TILE)
    if options.made_on == "host":
        multiply[grid](TensorDescriptor.from_tensor(a, [TILE, STEP]),
                       TensorDescriptor.from_tensor(b, [TILE, STEP]),
                       TensorDescriptor.from_tensor(c, [TILE, TILE]), SIZE, TILE, STEP, options.bug)
    else:
        triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
        multiply_on_device[grid](a, b, c, SIZE, STEP=STEP, BUG=options.bug)
    print(c.cpu().sum().item())


if __name__ == "__main__":
    main()
