"""One graph for every source of models, with its interpreter and its passes.

A reader turns its source's model into a `Graph`, whose nodes each hold an `Operator`: a function
over tensors, with the traits that this package needs to know. Nothing here depends on what a source
calls its operators or their options.

- `graph` and `meanings` are what a reader fills in, and `tensors` has helpers for its operators.
- `program` is the interpreter, with `scheduling`, `instructions` and `places` as its parts.
- `ordering`, `weights`, `widths` and `fusion` are passes over a graph.
- `model` is what a user calls. It checks the arguments, and keeps a program for each kind of call.
"""
