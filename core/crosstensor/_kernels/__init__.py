"""Each kernel's declaration and derivation, by chapter. `table.py` tells how one is chosen.

A chapter is a class, such as `Sorting`. `Functions` and `Layers` inherit from all the chapters, so
a derivation may call a kernel of any other. A method that has no `@kernel` takes every dtype as it
is: it is a helper of the derivations, which an adapter may override too.
"""
