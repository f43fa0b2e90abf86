"""The state of a process and of its threads, which the layers above share.

`registry`, `owners` and `selection` each lead to an adapter: from a name, from a tensor, and from
the user's choice. `scope`, `stamps` and `reads` know which transforms are running, and what those
forbid. `wrappers`, `stand_ins` and `frontend` describe the objects that pass for a tensor.
"""
