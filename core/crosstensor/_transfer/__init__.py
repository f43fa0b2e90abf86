"""Moving and casting: `xt.to` and what it needs.

`to` reads what is asked for into a `Target` (`targets`), and hands each tensor to `dense` or to
`sparse`, or a whole model to `models`. `narrowing` finds a dtype where the target lacks the
tensor's own. `parameters` and `layouts` carry weights from one model to another by name.
"""
