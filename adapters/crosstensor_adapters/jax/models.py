"""JAX's models are nests, in containers that libraries register with it."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import jax

from crosstensor.capabilities import Models


class JaxModels(Models):
    def open(
        self, x: object
    ) -> tuple[Sequence[Hashable], Sequence[Any], Callable[[list[Any]], Any]] | None:
        pairs, structure = jax.tree.flatten_with_path(x, is_leaf=lambda child: child is not x)
        if len(pairs) == 1 and pairs[0][1] is x:
            return None
        keys = [jax.tree_util.keystr(path, simple=True) for path, _ in pairs]
        return keys, [child for _, child in pairs], partial(jax.tree.unflatten, structure)
