"""Operators over a backend's kernels, so that a formula reads as one."""

from crosstensor._kernels.corrections import patched
from crosstensor._kernels.terms import Term, call, where

__all__ = ["Term", "call", "patched", "where"]
