"""Stateless layers."""

__all__: list[str] = []
