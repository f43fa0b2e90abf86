"""The reader of ONNX files.

`sources` has the two entries, `load` and `from_torch`. `files` opens a file and reads its tensors.
`reading` turns the messages into a `Graph`, with the help of `schemas`, `environments` and
`limits`. Each node gets its function from the table in `operators`.
"""
