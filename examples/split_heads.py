"""Split attention heads, traced with an unknown batch size in each installed framework."""

from typing import TypeVar

import crosstensor as xt

Tensor = TypeVar("Tensor")

LENGTH, WIDTH, HEADS = 10, 64, 8


def split_heads(x: Tensor) -> Tensor:
    """Turn (batch, length, width) into (batch, heads, length, width / heads)."""
    batch, length, _ = xt.shape(x)
    return xt.swapaxes(xt.reshape(x, (batch, length, HEADS, -1)), 1, 2)


known: list[tuple[int | None, ...]] = []


def observed(x: Tensor) -> Tensor:
    """Split the heads, and note what is known while the framework traces."""
    heads = split_heads(x)
    known[:] = [tuple(xt.static_shape(x)), tuple(xt.static_shape(heads))]
    return heads


def with_tf_function() -> None:
    import tensorflow as tf

    tf.function(observed).get_concrete_function(tf.TensorSpec([None, LENGTH, WIDTH]))


def with_jax_export() -> None:
    import jax

    shape = jax.export.symbolic_shape(f"batch, {LENGTH}, {WIDTH}")
    jax.export.export(jax.jit(observed))(jax.ShapeDtypeStruct(shape, "float32"))


def with_torch_compile() -> None:
    import torch

    x = torch.zeros(4, LENGTH, WIDTH)
    torch._dynamo.mark_dynamic(x, 0)
    torch.compile(observed, fullgraph=True, backend="eager")(x)


def with_torch_export() -> None:
    import torch

    class Heads(torch.nn.Module):
        def forward(self, x: torch.Tensor) -> torch.Tensor:
            return observed(x)

    batch = {0: torch.export.Dim("batch")}
    torch.export.export(Heads(), (torch.zeros(4, LENGTH, WIDTH),), dynamic_shapes=(batch,))


def with_paddle_to_static() -> None:
    import paddle

    signature = [paddle.static.InputSpec([None, LENGTH, WIDTH])]
    paddle.jit.to_static(observed, signature, full_graph=True, backend=None).get_concrete_program(
        *signature
    )


def with_pytensor() -> None:
    import pytensor.tensor as pt

    observed(pt.tensor(shape=(None, LENGTH, WIDTH)))


TRACERS = [
    ("tensorflow", "tf.function", with_tf_function),
    ("jax", "jax.export", with_jax_export),
    ("torch", "torch.compile", with_torch_compile),
    ("torch", "torch.export", with_torch_export),
    ("paddle", "paddle.jit.to_static", with_paddle_to_static),
    ("pytensor", "pytensor", with_pytensor),
]


def main() -> None:
    for backend, name, trace in TRACERS:
        if backend in xt.available_backends():
            known.clear()
            trace()
            print(f"{name:21} {known[0]} -> {known[1]}")
        else:
            print(f"{name:21} is not installed")


if __name__ == "__main__":
    main()
