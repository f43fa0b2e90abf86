"""Have the reference show the examples in docstrings as code."""

import re

import griffe


class Fences(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **context: object) -> None:
        if obj.docstring:
            fenced = r"```pycon\n\g<0>\n```"
            obj.docstring.value = re.sub(r"(?m)^>>> .*(\n.+)*", fenced, obj.docstring.value)
