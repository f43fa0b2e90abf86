"""`xt.Array`, NumPy's functions on it, and the array API namespaces.

Read `base` and `views` first. They hold an Array's state, and show how a write reaches a view.
`operators` and `calls` run `xt`'s functions on Arrays, and `array` is the class itself.
"""
