"""Opening a model's file, and reading the tensors that it or its data files hold."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError

import crosstensor as xt
from crosstensor._base.memory import check_fits
from crosstensor._base.typing import HostArray
from crosstensor._readers.onnx.element_types import DTYPES

_LARGEST_FILE = 2**31
"""A protocol buffer cannot be larger."""

_OTHER_FORMATS = {
    b"version https://git-lfs": "a Git LFS pointer, not the model; fetch it with `git lfs pull`",
    b"PK\x03\x04": "a zip archive, as torch and Keras save, not ONNX; export the model to ONNX",
    b"\x89HDF": "an HDF5 file, not ONNX; export the model to ONNX",
    b"\x1f\x8b": "compressed with gzip; unpack it first",
    b"<": "a web page, not ONNX; download the file itself",
}
_DAMAGED = "it is truncated or damaged; download or export it again"


def open_model(source: object) -> tuple[onnx.ModelProto, Path | None]:
    """Return a model's message, and the folder in which its data files may be."""
    folder = None
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if path.exists() and not path.is_file():
            raise xt.ConversionError("it is a folder or a device; give the path of the .onnx file")
        if path.stat().st_size > _LARGEST_FILE:
            raise xt.ConversionError(
                "it is not ONNX, whose files hold at most 2 GiB; give the .onnx file, not its data"
            )
        source, folder = path.read_bytes(), path.absolute().parent
    model = source if isinstance(source, onnx.ModelProto) else _parsed(bytes(source))  # type: ignore[call-overload]
    if not model.HasField("graph") or not model.graph.output:
        raise xt.ConversionError(
            "it has no graph with outputs, so it is truncated or not ONNX; export it again"
        )
    if not model.opset_import:
        raise xt.ConversionError(f"it names no opset, so {_DAMAGED}")
    return model, folder


def _parsed(data: bytes) -> onnx.ModelProto:
    if not data:
        raise xt.ConversionError("it is empty; download or export it again")
    for start, what in _OTHER_FORMATS.items():
        if data.startswith(start):
            raise xt.ConversionError(f"it is {what}")
    try:
        return onnx.ModelProto.FromString(data)
    except DecodeError:
        # Every exporter starts with the field that holds the version of the format.
        problem = _DAMAGED if data[0] == 8 else "it is not ONNX; export the model to that format"
        raise xt.ConversionError(problem) from None


def read_tensor(tensor: onnx.TensorProto, folder: Path | None) -> HostArray:
    """Return a stored tensor, whose type must be one of `DTYPES`, in memory of its own."""
    dtype = np.dtype(onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type))
    shape = _shape(tensor.name, tensor.dims, dtype.itemsize)
    if tensor.data_location == onnx.TensorProto.EXTERNAL:
        return _external(tensor, folder, shape, dtype)
    try:
        return np.array(onnx.numpy_helper.to_array(tensor))
    except ValueError:
        raise xt.ConversionError(
            f"the data of tensor {tensor.name!r} do not fill its shape {shape}, so {_DAMAGED}"
        ) from None


def read_sparse(tensor: onnx.SparseTensorProto, folder: Path | None) -> HostArray:
    """Return a stored sparse tensor as a dense one."""
    values, indices = read_tensor(tensor.values, folder), read_tensor(tensor.indices, folder)
    dense = np.zeros(_shape(tensor.values.name, tensor.dims, values.itemsize), values.dtype)
    try:
        if indices.ndim == 1:
            dense.reshape(-1)[indices] = values
        else:
            dense[tuple(indices.T)] = values
    except (IndexError, ValueError):
        raise xt.ConversionError(
            f"the indices of sparse tensor {tensor.values.name!r} do not fit it, so {_DAMAGED}"
        ) from None
    return dense


def check_total_size(graph: onnx.GraphProto) -> None:
    """Refuse initialisers that fit the memory one by one, but not together."""
    held = [tensor for tensor in graph.initializer if tensor.data_type in DTYPES]
    total = sum(math.prod(each.dims) * max(DTYPES[each.data_type].bits // 8, 1) for each in held)
    _shape("all initialisers together", [max(total, 0)], 1)


def _shape(name: str, dims: Any, itemsize: int) -> tuple[int, ...]:
    shape = tuple(dims)
    if len(shape) > 32 or min(shape, default=0) < 0:
        raise xt.ConversionError(f"tensor {name!r} has the impossible shape {shape}, so {_DAMAGED}")
    try:
        check_fits(shape, itemsize)
    except (MemoryError, xt.Error):
        size = math.prod(shape) * itemsize / 2**30
        raise xt.ConversionError(
            f"{name} would take {size:,.0f} GiB, which is beyond this machine's memory; "
            "use a smaller model or a larger machine"
        ) from None
    return shape


def _external(
    tensor: onnx.TensorProto, folder: Path | None, shape: tuple[int, ...], dtype: np.dtype[Any]
) -> HostArray:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location = entries.get("location", "")
    subject = f"the data file {location!r} of tensor {tensor.name!r}"
    if folder is None:
        raise xt.ConversionError(f"{subject} cannot be found without a folder; load it by its path")
    path = _within(folder, location)
    if path is None:
        raise xt.ConversionError(
            f"{subject} leaves the model's folder; save the model with its data beside it"
        )
    if not path.is_file():
        raise xt.ConversionError(f"{subject} is missing; put it in {folder}")
    count, offset = math.prod(shape), entries.get("offset", "0")
    size = count * dtype.itemsize
    if not offset.isdecimal() or entries.get("length", str(size)) != str(size):
        raise xt.ConversionError(f"{subject} has a wrong offset or length, so {_DAMAGED}")
    with path.open("rb") as file:
        start = file.read(32)
        if start.startswith(b"version https://git-lfs"):
            raise xt.ConversionError(f"{subject} is a Git LFS pointer; run `git lfs pull`")
        if path.stat().st_size < int(offset) + size:
            raise xt.ConversionError(
                f"{subject} is short: it has {path.stat().st_size:,} bytes of "
                f"{int(offset) + size:,}; download or export it again"
            )
        file.seek(int(offset))
        return np.fromfile(file, dtype, count).reshape(shape)


def _within(folder: Path, location: str) -> Path | None:
    """Return the file that a location names, unless it, or a link on the way, leads outside."""
    if "\0" in location or Path(location).is_absolute() or ".." in Path(location).parts:
        return None
    path, homes = (folder / location).resolve(), [folder.resolve()]
    # Hugging Face's cache makes each file of snapshots/<revision>/ a link into blobs/.
    homes += [up.parent / "blobs" for up in homes[0].parents if up.name == "snapshots"]
    return path if any(path.is_relative_to(home) for home in homes) else None
