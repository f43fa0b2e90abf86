"""Continue a prompt with distilgpt2, on the backend that CROSSTENSOR_BACKEND names.

CROSSTENSOR_BACKEND=jax python examples/continue_prompt.py "The meaning of life is"
"""

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, takewhile
from typing import Any

import crosstensor as xt
from crosstensor import nn

Tensor = Any
Weights = Mapping[str, Tensor]
Memory = dict[str, tuple[Tensor, Tensor]]

MODEL = "distilbert/distilgpt2"
LAYERS, HEADS, CONTEXT, END_OF_TEXT = 6, 12, 1024, 50256


def greedy(weights: Weights, prompt: Sequence[int]) -> Iterator[int]:
    """Yield the likeliest next token, again and again."""
    memory: Memory = {}
    tokens, start = list(prompt), 0
    while True:
        best = int(xt.to(xt.argmax(gpt2(weights, tokens, start, memory)), "numpy"))
        yield best
        tokens, start = [best], start + len(tokens)


def gpt2(weights: Weights, tokens: Sequence[int], start: int, memory: Memory) -> Tensor:
    """Return the logits of the token after a whole prompt, or after one more token.

    `memory` holds each layer's keys and values for the `start` tokens that came before.
    """
    places = list(range(start, start + len(tokens)))
    x = nn.embedding(tokens, weights["wte.weight"])
    x = xt.add(x, nn.embedding(places, weights["wpe.weight"]))
    for layer in range(LAYERS):
        name = f"h.{layer}"
        x = xt.add(x, attend(weights, f"{name}.attn", norm(weights, f"{name}.ln_1", x), memory))
        hidden = dense(weights, f"{name}.mlp.c_fc", norm(weights, f"{name}.ln_2", x))
        x = xt.add(x, dense(weights, f"{name}.mlp.c_proj", nn.gelu(hidden, approximate="tanh")))
    return nn.linear(norm(weights, "ln_f", xt.getitem(x, -1)), weights["wte.weight"])


def attend(weights: Weights, name: str, x: Tensor, memory: Memory) -> Tensor:
    length, width = xt.shape(x)
    packed = xt.reshape(dense(weights, f"{name}.c_attn", x), (length, 3, HEADS, width // HEADS))
    query, key, value = xt.unstack(xt.permute_dims(packed, (1, 2, 0, 3)))
    is_prompt = name not in memory
    if not is_prompt:
        keys, values = memory[name]
        key, value = xt.concat([keys, key], axis=1), xt.concat([values, value], axis=1)
    memory[name] = key, value
    heads = nn.scaled_dot_product_attention(query, key, value, is_causal=is_prompt)
    return dense(weights, f"{name}.c_proj", xt.reshape(xt.swapaxes(heads, 0, 1), (length, width)))


def dense(weights: Weights, name: str, x: Tensor) -> Tensor:
    # GPT-2 stores these as (inputs, outputs), the transpose of what nn.linear takes.
    return xt.add(xt.matmul(x, weights[f"{name}.weight"]), weights[f"{name}.bias"])


def norm(weights: Weights, name: str, x: Tensor) -> Tensor:
    return nn.layer_norm(x, xt.shape(x)[-1], weights[f"{name}.weight"], weights[f"{name}.bias"])


def download() -> tuple[Weights, Any]:
    """Return the weights, as NumPy arrays, and the tokenizer."""
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    stored = load_file(hf_hub_download(MODEL, "model.safetensors"))
    weights = {name.removeprefix("transformer."): array for name, array in stored.items()}
    return weights, Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("prompt", nargs="?", default="The best way to learn a language is")
    parser.add_argument("--tokens", type=int, default=20, help="how many to add (default: 20)")
    arguments = parser.parse_args()
    try:
        backend = xt.get_backend()
        weights, tokenizer = download()
    except ImportError as error:
        sys.exit(f"{error}; install crosstensor[pretrained]")
    except (xt.BackendError, OSError) as error:
        sys.exit(str(error))

    prompt = tokenizer.encode(arguments.prompt).ids or [END_OF_TEXT]
    if not 0 <= arguments.tokens <= CONTEXT - len(prompt):
        sys.exit(
            f"cannot add {arguments.tokens} tokens to a prompt of {len(prompt)}; "
            f"ask for 0 or more, and at most {CONTEXT} in all"
        )
    chosen = greedy(xt.to(weights, backend), prompt)
    added = list(takewhile(lambda token: token != END_OF_TEXT, islice(chosen, arguments.tokens)))
    print(f"backend: {backend}")
    print(tokenizer.decode(prompt + added))


if __name__ == "__main__":
    main()
