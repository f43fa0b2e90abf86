"""Functions from functions to functions, with JAX's calling conventions.

Every transform works in the same three steps. It takes the tensors out of its arguments, and keeps
the rest of the nest as a `Template`. Its `Site` tells it the backend of those tensors. Then it
hands that backend's `Transforms` a function from flat tensors to flat tensors, which fills the
template, calls the user's function, and takes the result apart in the same way. So an adapter need
not know of nests or of Arrays.
"""
