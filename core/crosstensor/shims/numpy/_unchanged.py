"""The constants, the dtypes and the functions of no array, which are NumPy's own."""

from typing import TYPE_CHECKING

import numpy as _np

from crosstensor.shims._exports import public_names

e = _np.e
euler_gamma = _np.euler_gamma
inf = _np.inf
nan = _np.nan
newaxis = _np.newaxis
pi = _np.pi

bool = _np.bool_
bool_ = _np.bool_
int8 = _np.int8
int16 = _np.int16
int32 = _np.int32
int64 = _np.int64
intc = _np.intc
intp = _np.intp
int_ = _np.int_
uint = _np.uint
uint8 = _np.uint8
uint16 = _np.uint16
uint32 = _np.uint32
uint64 = _np.uint64
float16 = _np.float16
float32 = _np.float32
float64 = _np.float64
half = _np.half
single = _np.single
double = _np.double
complex64 = _np.complex64
complex128 = _np.complex128
str_ = _np.str_
object_ = _np.object_

generic = _np.generic
number = _np.number
integer = _np.integer
signedinteger = _np.signedinteger
unsignedinteger = _np.unsignedinteger
inexact = _np.inexact
floating = _np.floating
complexfloating = _np.complexfloating

dtype = _np.dtype
finfo = _np.finfo
iinfo = _np.iinfo
issubdtype = _np.issubdtype
promote_types = _np.promote_types
broadcast_shapes = _np.broadcast_shapes
iterable = _np.iterable
ndindex = _np.ndindex
s_ = _np.s_
index_exp = _np.index_exp
errstate = _np.errstate
geterr = _np.geterr
seterr = _np.seterr
printoptions = _np.printoptions
set_printoptions = _np.set_printoptions

if not TYPE_CHECKING:
    __all__ = public_names(globals())
