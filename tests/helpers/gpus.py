"""Skipping a test where a framework sees no GPU."""

import pytest

import crosstensor as xt
from crosstensor._runtime.registry import adapter_named


def require_gpu(*backends):
    for name in backends:
        is_installed = name in xt.available_backends()
        if not is_installed or "gpu:0" not in adapter_named(name).inventory.devices():
            pytest.skip("no GPU")
