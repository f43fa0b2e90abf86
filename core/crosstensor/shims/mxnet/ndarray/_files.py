"""MXNet's file of arrays, which a `.params` checkpoint is.

It is little-endian: a mark, 8 spare bytes, a count and that many arrays, then a count and that many
names, or none. Each array starts with the mark of its version. Every length is checked against what
is left of the file before any memory is taken for it.
"""

from __future__ import annotations

import io
import math
import os
import struct
from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple, NoReturn

import ml_dtypes
import numpy as np

import crosstensor as xt
from crosstensor._base.files import replacing
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._runtime.owners import adapter_of
from crosstensor._transfer.dense import cast_on_host
from crosstensor.shims._modes import modes
from crosstensor.shims.mxnet.ndarray.ndarray import NDArray
from crosstensor.shims.mxnet.ndarray.sparse import CSRNDArray, RowSparseNDArray

FileName = str | os.PathLike[str]

_FILE_MARK = 0x112
_V1, _V2, _V3 = 0xF993FAC8, 0xF993FAC9, 0xF993FACA  # Version 3 has NumPy's shapes, such as ().
_DENSE, _ROW_SPARSE, _CSR = 0, 1, 2  # Each is also the number of arrays of indices.
_ON_CPU = (1, 0)  # MXNet's kind of device, and its number.
_MOST_AXES = 32
_MOST_ARRAYS = 1_000_000
_ODD_BYTES = "surrogateescape"  # A name that is not UTF-8 is saved again as it was.
_CODES = ("<f4", "<f8", "<f2", "u1", "<i4", "i1", "<i8", "?", "<i2", "<u2", "<u4", "<u8")
DTYPES = (*[np.dtype(code) for code in _CODES], np.dtype(ml_dtypes.bfloat16))
"""The dtypes, each at the place of MXNet's number for it."""


class _Stored(NamedTuple):
    shape: tuple[int, ...]
    values: HostArray
    places: Sequence[HostArray] = ()


def load(fname: FileName) -> Any:
    """Read a list of arrays, or a dict of them by name, onto the selected backend."""
    with open(fname, "rb") as file:
        return _ArrayFile(file, os.fspath(fname)).contents()


def load_frombuffer(buf: bytes) -> Any:
    """As `load`, from the bytes of a file."""
    return _ArrayFile(io.BytesIO(buf), "this buffer").contents()


def save(fname: FileName, data: Any) -> None:
    """Write an array, a list of them or a dict of them by name, as MXNet reads them: densely.

    An old file is replaced only when the new one is complete.
    """
    names = []
    if isinstance(data, Mapping):
        names = list(data)
        arrays = list(data.values())
    elif xt.is_tensor(data):
        arrays = [data]
    else:
        arrays = list(data)
    are_names = all([isinstance(name, str) for name in names])
    if not are_names or not all([xt.is_tensor(x) for x in arrays]):
        raise TypeError("only arrays can be saved; give one, a list of them or a dict by name")
    parts = [struct.pack("<3Q", _FILE_MARK, 0, len(arrays))]
    for x in arrays:
        values = _to_save(x)
        if values.dtype not in DTYPES or not values.ndim:
            raise TypeError(
                f"MXNet reads no array of {values.dtype} and shape {values.shape}; "
                "cast it to a real dtype, and give it an axis"
            )
        header = _V2, _DENSE, values.ndim, *values.shape, *_ON_CPU, DTYPES.index(values.dtype)
        parts += [struct.pack(f"<Iii{values.ndim}q3i", *header), values.tobytes()]
    parts.append(struct.pack("<Q", len(names)))
    for name in names:
        encoded = name.encode(errors=_ODD_BYTES)
        parts += [struct.pack("<Q", len(encoded)), encoded]
    with replacing(fname) as file:
        file.writelines(parts)


def _to_save(x: Any) -> HostArray:
    """Return an array's values, in the dtype of their file if the backend had to take another."""
    tensor = xt.to_dense(xt.unwrap(x))
    values = adapter_of(tensor).to_numpy(tensor)  # Unlike a copy, this refuses a mask or a unit.
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    if not isinstance(x, NDArray) or x._in_file is None:
        return values
    original = x._in_file.asnumpy()
    if cast_on_host(original, xt.dtype(values)).tobytes() == values.tobytes():
        return original
    if values.itemsize < original.itemsize:
        raise xt.ConversionError(
            f"an array was loaded from {original.dtype} as {values.dtype} and then written to, so "
            "saving it would lose precision; load it on NumPy or with JAX's x64, or save "
            f"x.astype('{values.dtype}')"
        )
    return values


class _ArrayFile:
    """A file that is being read, and how many of its bytes are left."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self._file = file
        self._name = name
        self._left = file.seek(0, os.SEEK_END)
        file.seek(0)

    def contents(self) -> Any:
        if self._left < 8 or self._numbers("Q") != (_FILE_MARK,):
            raise xt.ConversionError(
                f"{self._name} is not one of MXNet's files of arrays; give a .params file, or "
                "another that nd.save wrote, unpacked if it came in an archive"
            )
        _, count = self._numbers("2Q")
        self._need(4 * count)  # An array has at least its mark.
        if count > _MOST_ARRAYS:
            self._refuse(f"it declares {count:,} arrays, and the limit is {_MOST_ARRAYS:,}")
        stored = [self._array() for _ in range(count)]
        (named,) = self._numbers("Q")
        if named not in (0, count):
            self._refuse(f"it has {count} arrays and {named} names")
        names = [self._text() for _ in range(named)]
        if len(set(names)) != named:
            self._refuse("two of its arrays have one name")
        arrays = [_on_backend(each) for each in stored]
        return dict(zip(names, arrays, strict=True)) if named else arrays

    def _array(self) -> _Stored:
        (mark,) = self._numbers("I")
        storage = _DENSE
        if mark in (_V2, _V3):
            (storage,) = self._numbers("i")
        if storage not in (_DENSE, _ROW_SPARSE, _CSR):
            self._refuse(f"an array has the unknown storage type {storage}")
        stored_shape = () if storage == _DENSE else self._shape()
        # Before version 1, an array began with its rank, and had lengths of 32 bits.
        shape = self._shape() if mark in (_V1, _V2, _V3) else self._lengths(mark, "I")
        if not shape and mark != _V3:
            self._refuse("one of its arrays was never given a value")
        self._numbers("2i")  # The device that it was on.
        dtype = self._dtype()
        if storage == _DENSE:
            return _Stored(shape, self._values(dtype, shape))
        headers = [(self._dtype(), self._shape()) for _ in range(storage)]
        values = self._values(dtype, stored_shape)
        places = [self._values(*header) for header in headers]
        return self._sparse(shape, values, places)

    def _sparse(
        self, shape: tuple[int, ...], values: HostArray, places: list[HostArray]
    ) -> _Stored:
        if not shape or any([x.ndim != 1 or x.dtype.kind != "i" for x in places]):
            self._refuse("the indices of a sparse array are no integer vectors")
        indices = places[-1]
        is_csr = len(places) == _CSR
        wanted = (len(indices),) if is_csr else (len(indices), *shape[1:])
        if values.size != math.prod(wanted) or (is_csr and len(shape) != 2):
            self._refuse("the values of a sparse array do not fit its indices")
        length = shape[1] if is_csr else shape[0]
        if indices.size and not 0 <= indices.min() <= indices.max() < length:
            self._refuse("an index of a sparse array is out of range")
        if is_csr:
            self._check_row_starts(places[0], shape[0], len(indices))
        return _Stored(shape, self._shaped(values, wanted), places)

    def _check_row_starts(self, starts: HostArray, rows: int, entries: int) -> None:
        if starts.size == 0 and entries == 0:  # A matrix of zeros may store no rows at all.
            return
        is_whole = len(starts) == rows + 1 and starts[0] == 0 and starts[-1] == entries
        if not is_whole or (np.diff(starts) < 0).any():
            self._refuse("the rows of a sparse matrix do not fit its indices")

    def _shape(self) -> tuple[int, ...]:
        (rank,) = self._numbers("i")
        return self._lengths(rank, "q")

    def _lengths(self, rank: int, code: str) -> tuple[int, ...]:
        if not 0 <= rank <= _MOST_AXES:
            self._refuse(f"an array declares {rank} axes")
        shape = self._numbers(f"{rank}{code}")
        if min(shape, default=0) < 0:
            self._refuse(f"an array declares the shape {shape}")
        return shape

    def _dtype(self) -> np.dtype[Any]:
        (number,) = self._numbers("i")
        if not 0 <= number < len(DTYPES):
            self._refuse(f"an array has the unknown dtype {number}")
        return DTYPES[number]

    def _values(self, dtype: np.dtype[Any], shape: tuple[int, ...]) -> HostArray:
        raw = self._take(math.prod(shape) * dtype.itemsize)
        return self._shaped(np.frombuffer(raw, dtype), shape)

    def _shaped(self, values: HostArray, shape: tuple[int, ...]) -> HostArray:
        try:
            return values.reshape(shape)
        except ValueError:  # Beside a length of 0, the others may be too great for NumPy.
            self._refuse(f"an array declares the shape {shape}")

    def _text(self) -> str:
        (size,) = self._numbers("Q")
        return self._take(size).decode(errors=_ODD_BYTES)

    def _numbers(self, codes: str) -> tuple[int, ...]:
        layout = f"<{codes}"
        return struct.unpack(layout, self._take(struct.calcsize(layout)))

    def _take(self, size: int) -> bytearray:
        self._need(size)
        self._left -= size
        return bytearray(self._file.read(size))

    def _need(self, size: int) -> None:
        if size > self._left:
            self._refuse(f"it declares {size:,} more bytes where only {self._left:,} are left")

    def _refuse(self, reason: str) -> NoReturn:
        raise xt.ConversionError(
            f"{self._name} is truncated or damaged: {reason}; download or save it again"
        )


def _on_backend(stored: _Stored) -> NDArray:
    parts = [stored.values, *stored.places]
    moved = [xt.to(x, xt.get_backend(), device=modes.device) for x in parts]
    array = _assembled(stored.shape, *moved)
    if array.dtype != stored.values.dtype:  # The backend lacks the file's dtype.
        array._in_file = _assembled(stored.shape, *parts)
        if not stored.places and stored.values.itemsize == 8:
            array._mark_as_wide()
    return array


def _assembled(shape: tuple[int, ...], values: Tensor, *places: Tensor) -> NDArray:
    if not places:
        return NDArray(values)
    if len(places) == _CSR:
        return CSRNDArray(shape, values, *places)
    return RowSparseNDArray(shape, values, *places)
