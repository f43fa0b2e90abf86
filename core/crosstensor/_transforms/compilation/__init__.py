"""`xt.jit`, which compiles a function with whichever compiler its arguments' framework has.

Most compilers trace: they run the function once on tensors without values, and keep the graph of
what it did. All else that the function saw is built into that graph, so the work here is to know
for which later calls the graph is still right. Read the modules in this order:

- `function` has `jit`. For each call it finds a trace, makes one, or runs the plain function.
- `calls` sorts a call's arguments into tensors, numbers, objects and constants, of which `statics`
  knows those that the user has named.
- `cache` keeps the traces of one function.
- `traces` builds one graph and runs it.
- `stand_ins` makes a Python number an input of the graph, and `worksheets` records the arithmetic
  that the function does with it, to do it again for each call.
- `snapshots` reads what an object holds, `variables` what a function closes over, and `backups`
  undoes what tracing has done to them.
- `shortcuts` takes a call that is like a recent one straight to its graph, in a function that
  `sources` writes.
- `crossing` lets a graph of one backend serve the tensors of another.
- `notices` warns that a function runs uncompiled, at a line that `authors` takes for the user's.

A compiler that interprets Python, as `torch.compile` does, watches numbers and objects by itself.
It needs only the first three of these.
"""

from crosstensor._transforms.compilation.function import jit

__all__ = ["jit"]
