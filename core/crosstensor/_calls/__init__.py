"""The way from a public function to its kernel, and the rules that all functions share.

Begin with `dispatcher.py`. It asks `memo.py` for a plan, and `planner.py` where there is none. The
planner runs the function's rule, which is given a `Call` and an `Operand` for each operand.
"""
