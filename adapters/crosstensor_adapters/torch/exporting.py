"""Exporting a module to ONNX, with all that its gradients depend on.

`torch.export` traces the module, and each place where a gradient stops gets a mark that outlives
the translation to ONNX. Then the marks become operators of crosstensor's own domain, and the
weights are taken out of the model, under the names that the module has for them.
"""

import logging
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor
from torch.export import Dim, ExportedProgram
from torch.overrides import TorchFunctionMode

import crosstensor as xt
from crosstensor.capabilities import Export

_OPSET = 23
"""The first with Attention, whose rows that see nothing are zero, as torch's are."""

_ATEN = torch.ops.aten
_OLDEST_TORCH = "2.9"
_DOMAIN = "crosstensor"
_PREFIX = "module."
_EMBEDDING = re.compile(r"aten\.embedding\.default\]\(args = \(%\w+, %\w+(?:, (-?\d+))?")


@torch.library.custom_op("crosstensor::stop_gradient", mutates_args=())
def _stop_gradient(x: Tensor) -> Tensor:
    """Stand for `detach`, which the exporter would drop."""
    return x.clone()


_stop_gradient.register_fake(lambda x: torch.empty_like(x))


class _DataAsDetach(TorchFunctionMode):
    """Reads `x.data` as `x.detach()`, since the exporter loses track of the former."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__self__", None) is Tensor.data and func.__name__ == "__get__":
            return args[0].detach()
        return func(*args, **kwargs or {})


class _OfTensors(torch.nn.Module):
    """A module as a function of tensors, which is all that the exporter takes."""

    def __init__(self, module: torch.nn.Module, call: Callable[..., Any]) -> None:
        super().__init__()
        self.module = module
        self.call = call
        self.training = False

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        # The module may write to its arguments, which a graph's inputs do not allow.
        copies = [x.clone() for x in tensors]
        with _DataAsDetach():
            return tuple(self.call(self.module, copies))


def export(
    module: torch.nn.Module,
    call: Callable[..., Any],
    example: Sequence[Any],
    free: Sequence[Mapping[int, Any]],
) -> Export:
    _check(module)
    tensors = [xt.to(x, "torch", copy=True).detach() for x in example]
    lost: set[str] = set()

    def watched(*arguments: Any) -> Any:
        results = call(*arguments)
        lost.update(_own_backwards(results))
        return results

    try:
        with _quietly(), torch.inference_mode(False), torch.enable_grad():
            model = _translated(_traced(_OfTensors(module, watched), tensors, free))
    except xt.Error:
        raise
    except Exception as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise xt.ConversionError(
            f"torch cannot export {type(module).__name__} ({cause}); check that it runs on the "
            "example, and that it does not branch in Python on a tensor's values"
        ) from error
    if lost:
        warnings.warn(
            f"the backward of {', '.join(sorted(lost))} cannot be exported, so gradients will be "
            "those of its forward; to fine-tune, write it with detach()",
            stacklevel=4,
        )
    return _taken_apart(module, model, free)


def _check(module: torch.nn.Module) -> None:
    if torch.__version__ < _OLDEST_TORCH:
        raise xt.BackendError(f"from_torch needs torch {_OLDEST_TORCH} or later; upgrade torch")
    if find_spec("onnxscript") is None:
        raise xt.BackendError('from_torch needs onnxscript; run pip install "crosstensor[onnx]"')
    training = [name or "it" for name, each in module.named_modules() if each.training]
    if training:
        raise ValueError(
            f"{type(module).__name__} cannot be exported while {training[0]} is in training mode, "
            "as its dropout and running statistics would be lost; call eval() on it first"
        )


@contextmanager
def _quietly() -> Iterator[None]:
    """Hold back the exporter's notes about itself."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logger.setLevel(level)


def _traced(flat: _OfTensors, tensors: Sequence[Tensor], free: Sequence[Mapping[int, Any]]) -> Any:
    lengths = [
        {axis: Dim.DYNAMIC if isinstance(n, str) else n for axis, n in each.items()} or None
        for each in free
    ]
    dynamic = {"tensors": tuple(lengths)} if any(lengths) else None
    program = torch.export.export(flat, tuple(tensors), dynamic_shapes=dynamic, strict=False)
    for part in program.graph_module.modules():
        if isinstance(part, torch.fx.GraphModule):
            _fix_strides(part)
            _mark_stops(part)
            part.recompile()
    return program


def _fix_strides(part: torch.fx.GraphModule) -> None:
    """Make attention's result contiguous, and let each `view` copy.

    With a trainable mask, the exporter's passes disagree on those strides, and fail on a `view`.
    """
    for node in list(part.graph.nodes):
        if node.target is _ATEN.view.default:
            node.target = _ATEN.reshape.default
        elif node.target is _ATEN.scaled_dot_product_attention.default:
            _follow(node, _ATEN.clone.default, memory_format=torch.contiguous_format)


def _mark_stops(part: torch.fx.GraphModule) -> None:
    """Put a mark after each `detach`, and on each result of a `no_grad` block."""
    for node in list(part.graph.nodes):
        if node.target in (_ATEN.detach.default, _ATEN.detach_.default):
            stopped = [node]
        elif node.target is torch.ops.higher_order.wrap_with_set_grad_enabled and not node.args[0]:
            stopped = list(node.users)
        else:
            continue
        for each in stopped:
            value = each.meta.get("val")
            if isinstance(value, Tensor) and value.is_floating_point():
                _follow(each, torch.ops.crosstensor.stop_gradient.default)


def _follow(node: torch.fx.Node, operator: Any, **options: Any) -> None:
    """Pass a node's result through an operator, on the way to all that read it."""
    with node.graph.inserting_after(node):
        added = node.graph.call_function(operator, (node,), options)
    added.meta = dict(node.meta)
    node.replace_all_uses_with(added, lambda user: user is not added)
    added.name, node.name = node.name, added.name  # The program knows its results by name.


def _own_backwards(results: Sequence[Tensor]) -> set[str]:
    """Name the `autograd.Function`s that results come from."""
    waiting: list[Any] = [x.grad_fn for x in results]
    seen: set[Any] = {None}
    while waiting:
        node = waiting.pop()
        if node not in seen:
            seen.add(node)
            waiting += [earlier for earlier, _ in node.next_functions]
    own = [x for x in seen if isinstance(x, torch.autograd.function.BackwardCFunction)]
    return {type(x).__name__.removesuffix("Backward") for x in own}


def _translated(program: ExportedProgram) -> Any:
    import onnxscript

    def identity(x: Any) -> Any:
        return onnxscript.opset18.Identity(x)

    # The optimiser would rename, transpose, merge and drop weights.
    exported: Any = torch.onnx.export(
        program,
        dynamo=True,
        optimize=False,
        opset_version=_OPSET,
        verbose=False,
        custom_translation_table={torch.ops.crosstensor.stop_gradient.default: identity},
    )
    changed = exported.exported_program.graph_signature.buffers_to_mutate
    if changed:
        name = next(iter(changed.values())).removeprefix(_PREFIX)
        raise xt.UnsupportedError(
            f"the module changes its buffer {name!r}, which a pure function cannot; "
            "take that tensor as an argument, and return the new one"
        )
    return exported.model


def _taken_apart(module: torch.nn.Module, model: Any, free: Sequence[Mapping[int, Any]]) -> Export:
    """Take the stored tensors out of an exported model, as weights and as constants."""
    from onnxscript import ir

    names = {id(x): name for name, x in module.named_parameters()}
    weights = {name: xt.to(x.detach(), "numpy", copy=True) for name, x in module.named_parameters()}
    # For each of a parameter's names, the one that it has among the weights.
    tied = {name: names[id(x)] for name, x in module.named_parameters(remove_duplicate=False)}
    _restore_gradients(model.graph)
    stored = [model.graph.initializers.pop(name) for name in list(model.graph.initializers)]
    # A value of the graph may have any name, so none may keep one that a weight is to have.
    computed = [value for node in model.graph.all_nodes() for value in node.outputs]
    for value in [*model.graph.inputs, *computed]:
        if value.name in weights:
            value.name = f"%{value.name}"

    constants = {}
    for value in stored:
        name = value.name.removeprefix(_PREFIX)
        if name in tied and value.name != name:
            value.name = tied[name]
        else:
            constants[value.name] = value.const_value.numpy().copy()

    for value, lengths in zip(model.graph.inputs, free, strict=True):
        named = {axis % len(value.shape): n for axis, n in lengths.items() if isinstance(n, str)}
        value.shape = ir.Shape([named.get(i, n) for i, n in enumerate(value.shape)])

    state = module.state_dict()
    others = {key: _kept(key, x, constants) for key, x in state.items() if key not in tied}
    restore = partial(_state_dict, list(state), tied, others)
    return Export(ir.to_proto(model), weights, constants, restore)


def _kept(key: str, entry: Any, constants: Mapping[str, Any]) -> Any:
    """Return an entry of a state dict that is no parameter, in memory that is not the module's."""
    if _PREFIX + key in constants:
        return constants[_PREFIX + key]
    return entry.detach().cpu().clone() if isinstance(entry, Tensor) else entry


def _restore_gradients(graph: Any) -> None:
    """Give back what ONNX cannot say, from the note of its origin that each node carries."""
    from onnxscript import ir

    for node in graph.all_nodes():
        origin = node.metadata_props.get("pkg.torch.onnx.fx_node", "")
        if node.op_type == "Identity" and "crosstensor.stop_gradient" in origin:
            node.domain = _DOMAIN
            node.op_type = "StopGradient"
        elif node.op_type == "Gather" and (found := _EMBEDDING.search(origin)):
            node.domain = _DOMAIN
            node.op_type = "Embedding"
            node.attributes.clear()
            if int(found[1] or -1) >= 0:
                node.attributes["padding_idx"] = ir.AttrInt64("padding_idx", int(found[1]))


def _state_dict(
    keys: Sequence[str], tied: Mapping[str, str], others: Mapping[str, Any], weights: dict[str, Any]
) -> dict[str, Any]:
    moved = {name: x.detach() for name, x in xt.to(weights, "torch").items()}
    rest = xt.to(dict(others), "torch", copy=True)
    return {key: moved[tied[key]] if key in tied else rest[key] for key in keys}
