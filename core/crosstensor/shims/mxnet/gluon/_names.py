"""Name scopes, which give blocks the prefixes by which checkpoints know their parameters.

Each block has a scope. A block that is made inside `with parent.name_scope()` gets the parent's
prefix, and then its own. By default that is its kind and a count, as in "net0_dense1_".
"""

from __future__ import annotations

import threading
from collections import Counter
from typing import Self

from crosstensor.shims.mxnet.gluon.parameter import ParameterDict
from crosstensor.shims.mxnet.symbol._building import naming


class NameScope:
    """Inside a `with` block, new blocks and symbols are numbered apart, and take its prefix."""

    def __init__(self, prefix: str, params: ParameterDict, is_transparent: bool = False) -> None:
        self.prefix = prefix
        self.params = params
        self._is_transparent = is_transparent
        self._counts: Counter[str] = Counter()

    def __enter__(self) -> Self:
        if self._is_transparent:
            _open.scopes.append(_open.scopes[-1])
            naming.scopes.append(naming.scopes[-1])
        else:
            _open.scopes.append(self)
            naming.scopes.append((self.prefix, Counter()))
        return self

    def __exit__(self, *exception: object) -> None:
        _open.scopes.pop()
        naming.scopes.pop()


class _OpenScopes(threading.local):
    def __init__(self) -> None:
        self.scopes = [NameScope("", ParameterDict())]


_open = _OpenScopes()


def new_scope(prefix: str | None, shared: ParameterDict | None, kind: str) -> NameScope:
    """Make the scope of a new block. One with an empty prefix leaves naming to the outer scope."""
    outer = _open.scopes[-1]
    own = prefix
    if own is None:
        own = f"{kind}{outer._counts[kind]}_"
        outer._counts[kind] += 1
    if shared is None:
        params = ParameterDict(outer.params.prefix + own, outer.params._shared)
    else:
        params = ParameterDict(shared.prefix, shared)
    return NameScope(outer.prefix + own, params, is_transparent=prefix == "")
