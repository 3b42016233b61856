"""The forward and backward step of a small transformer, through torch.compile or JAX."""
# mypy: ignore-errors

import sys

BATCH, LENGTH, WIDTH, HEADS = 2, 32, 64, 4
SHAPES = [(WIDTH, 3 * WIDTH), (WIDTH, WIDTH), (WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH)]


def loss(weights, x, softmax, gelu):
    def normalise(y):
        centred = y - y.mean(-1)[..., None]
        return centred / ((centred * centred).mean(-1)[..., None] + 1e-5) ** 0.5

    parts = (normalise(x) @ weights[0]).reshape(BATCH, LENGTH, 3, HEADS, -1).swapaxes(1, 3)
    query, key, value = parts[:, :, 0], parts[:, :, 1], parts[:, :, 2]
    attended = softmax(query @ key.swapaxes(-1, -2) / 4, -1) @ value
    x = x + attended.swapaxes(1, 2).reshape(x.shape) @ weights[1]
    x = x + gelu(normalise(x) @ weights[2]) @ weights[3]
    return (x * x).mean()


def with_torch():
    import torch
    torch.manual_seed(0)
    weights = [(torch.randn(shape) / 8).cuda().requires_grad_() for shape in SHAPES]
    x = torch.randn(BATCH, LENGTH, WIDTH).cuda()
    compiled = torch.compile(loss, mode="reduce-overhead")
    for _ in range(3):  # The third replays CUDA graphs.
        value = compiled(weights, x, torch.softmax, torch.nn.functional.gelu)
        torch.autograd.grad(value, weights)
        print(value.item())


def with_jax():
    import jax
    import numpy
    normal = numpy.random.default_rng(0).standard_normal
    weights = [normal(shape, numpy.float32) / 8 for shape in SHAPES]
    x = normal((BATCH, LENGTH, WIDTH), numpy.float32)
    step = jax.jit(jax.value_and_grad(loss), static_argnums=(2, 3))
    print(jax.block_until_ready(step(weights, x, jax.nn.softmax, jax.nn.gelu))[0])


if __name__ == "__main__":
    {"torch": with_torch, "jax": with_jax}[sys.argv[1]]()
