"""Random programs of NumPy's code, which run on Arrays beside NumPy's own arrays."""
