"""The functions that apply to each element."""
