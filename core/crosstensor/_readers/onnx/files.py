"""Opening a model's file, and reading the tensors that it or its data files hold."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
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

_MOST_AXES = 32

_GIT_LFS = b"version https://git-lfs"
_OTHER_FORMATS = {
    _GIT_LFS: "a Git LFS pointer, not the model; fetch it with `git lfs pull`",
    b"PK\x03\x04": "a zip archive, as torch and Keras save, not ONNX; export the model to ONNX",
    b"\x89HDF": "an HDF5 file, not ONNX; export the model to ONNX",
    b"\x1f\x8b": "compressed with gzip; unpack it first",
    b"<": "a web page, not ONNX; download the file itself",
}
_DAMAGED = "it is truncated or damaged; download or export it again"


def open_model(source: Any) -> tuple[onnx.ModelProto, Path | None]:
    """Return a model's message, and the folder in which its data files may be."""
    folder = None
    if isinstance(source, onnx.ModelProto):
        model = source
    elif isinstance(source, str | os.PathLike):
        path = Path(source)
        model = _parsed(_contents(path))
        folder = path.absolute().parent
    else:
        model = _parsed(bytes(source))

    if not model.HasField("graph") or not model.graph.output:
        raise xt.ConversionError(
            "it has no graph with outputs, so it is truncated or not ONNX; export it again"
        )
    if not model.opset_import:
        raise xt.ConversionError(f"it names no opset, so {_DAMAGED}")
    return model, folder


def _contents(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        raise xt.ConversionError("it is a folder or a device; give the path of the .onnx file")
    if path.stat().st_size > _LARGEST_FILE:
        raise xt.ConversionError(
            "it is not ONNX, whose files hold at most 2 GiB; give the .onnx file, not its data"
        )
    return path.read_bytes()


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
        if data.startswith(b"\x08"):
            raise xt.ConversionError(_DAMAGED) from None
        raise xt.ConversionError("it is not ONNX; export the model to that format") from None


def read_tensor(tensor: onnx.TensorProto, folder: Path | None) -> HostArray:
    """Return a stored tensor, whose type must be one of `DTYPES`, in memory of its own."""
    dtype = _numpy_dtype(tensor)
    shape = _checked_shape(tensor.name, tensor.dims, dtype.itemsize)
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
    values = read_tensor(tensor.values, folder)
    indices = read_tensor(tensor.indices, folder)
    shape = _checked_shape(tensor.values.name, tensor.dims, values.itemsize)
    dense = np.zeros(shape, values.dtype)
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
    total = 0
    for tensor in graph.initializer:
        if tensor.data_type in DTYPES:
            total += math.prod(tensor.dims) * _numpy_dtype(tensor).itemsize
    # A negative length is reported with the tensor that has it.
    _check_memory("all initialisers together", (max(total, 0),), itemsize=1)


def _numpy_dtype(tensor: onnx.TensorProto) -> np.dtype[Any]:
    return np.dtype(onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type))


def _checked_shape(name: str, dims: Iterable[int], itemsize: int) -> tuple[int, ...]:
    shape = tuple(dims)
    if len(shape) > _MOST_AXES or min(shape, default=0) < 0:
        raise xt.ConversionError(f"tensor {name!r} has the impossible shape {shape}, so {_DAMAGED}")
    _check_memory(name, shape, itemsize)
    return shape


def _check_memory(name: str, shape: tuple[int, ...], itemsize: int) -> None:
    try:
        check_fits(shape, itemsize)
    except (MemoryError, xt.Error):
        size = math.prod(shape) * itemsize / 2**30
        raise xt.ConversionError(
            f"{name} would take {size:,.0f} GiB, which is beyond this machine's memory; "
            "use a smaller model or a larger machine"
        ) from None


def _external(
    tensor: onnx.TensorProto, folder: Path | None, shape: tuple[int, ...], dtype: np.dtype[Any]
) -> HostArray:
    """Read a tensor from its data file."""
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

    count = math.prod(shape)
    size = count * dtype.itemsize
    offset = entries.get("offset", "0")
    if not offset.isdecimal() or entries.get("length", str(size)) != str(size):
        raise xt.ConversionError(f"{subject} has a wrong offset or length, so {_DAMAGED}")
    end = int(offset) + size

    with path.open("rb") as file:
        if file.read(len(_GIT_LFS)) == _GIT_LFS:
            raise xt.ConversionError(f"{subject} is a Git LFS pointer; run `git lfs pull`")
        file_size = path.stat().st_size
        if file_size < end:
            raise xt.ConversionError(
                f"{subject} is short: it has {file_size:,} bytes of {end:,}; "
                "download or export it again"
            )
        file.seek(int(offset))
        return np.fromfile(file, dtype, count).reshape(shape)


def _within(folder: Path, location: str) -> Path | None:
    """Return the file that a location names, unless it, or a link on the way, leads outside."""
    if "\0" in location or Path(location).is_absolute() or ".." in Path(location).parts:
        return None
    path = (folder / location).resolve()
    folder = folder.resolve()
    # Hugging Face's cache makes each file of snapshots/<revision>/ a link into blobs/.
    blobs = [above.parent / "blobs" for above in folder.parents if above.name == "snapshots"]
    if any(path.is_relative_to(allowed) for allowed in (folder, *blobs)):
        return path
    return None
