"""The forms from which the lines of a program are drawn.

A form is a line of Python with gaps. `{x}` is the array that the line is about, `{a|b}` is one of
these words, and any other `{name}` is filled by the method of that name in `gaps.py`. An option
that is written `axis?=` is given only at times.
"""

from enum import Enum
from typing import NamedTuple


class Precision(Enum):
    """How closely a line's result must equal NumPy's."""

    EXACT = "it only moves, picks or compares values"
    POINTWISE = "each element is rounded by itself"
    OVERALL = "each element is right to the precision of the greatest"


class Table(NamedTuple):
    """Forms that are treated alike."""

    text: str
    """A form on each line."""
    precision: Precision
    kinds: str = "biuf"
    """The kinds of dtype, in NumPy's letters, that `{x}` may have."""
    writes: bool = False
    """Whether the forms are statements that change `{x}`, or else expressions."""
    needs_finite: bool = False
    """Whether NumPy's result for a NaN or an infinity is only one of several right ones."""


VIEWS = Table(
    """
    {x}[{basic}]
    {x}[{basic}]
    {x}[{basic}]
    {x}[{basic}]
    {x}.{T|T|T|mT|real|imag}
    {x}.{ravel|squeeze|transpose|conj|diagonal|flatten|copy}()
    {x}.{ravel|flatten|copy}(order={order})
    {x}.reshape({shape}, order?={order})
    {x}.reshape({shape})
    {x}.swapaxes({axis}, {axis})
    {x}.flat[{flat_index}]
    {x}.astype({dtype}, copy?=False)
    np.reshape({x}, {shape}, order?={order})
    np.{ravel|squeeze|transpose|matrix_transpose|real|imag|copy|fliplr|flipud}({x})
    np.{atleast_1d|atleast_2d|atleast_3d}({x})
    np.{transpose|permute_dims}({x}, {permutation})
    np.{swapaxes|moveaxis|rollaxis}({x}, {axis}, {axis})
    np.{flip|squeeze}({x}, axis?={axes})
    np.expand_dims({x}, {axis})
    np.rot90({x}, k?={count}, axes?=(-1, 0))
    np.{diag|diagflat}({x}, k?={offset})
    np.{diagonal|linalg.diagonal}({x}, offset?={offset})
    np.broadcast_to({x}, (2, *{x}.shape))
    np.broadcast_arrays({x}, {array})[0]
    np.{split|array_split}({x}, {sections}, axis?={axis})
    np.{hsplit|vsplit|dsplit}({x}, {sections})
    np.unstack({x}, axis?={axis})
    np.einsum("{...|...ij->...ji|ii->i|i...->...i}", {x})
    np.lib.stride_tricks.sliding_window_view({x}, 2, axis={axis})
    np.{asarray|asanyarray|ascontiguousarray|array}({x}, dtype?={dtype}, like={vector})
    np.array({x}, copy?=None, order?={order}, ndmin?=2, like={vector})
    np.diagonal({x}, {offset}, {axis}, {axis})
    list({x})[0]
    np.diff({x}, 0)
    np.meshgrid({x}, {vector}, indexing?="ij", sparse?=True)[0][...]
    """,
    Precision.EXACT,
    kinds="biufc",
)

WRITES = Table(
    """
    {x}[{basic}] = {fitting}
    {x}[{basic}] = {fitting}
    {x}[{basic}] = {fitting}
    {x}[{basic}] = {fitting}
    {x}[{advanced}] = {fitting}
    {x}[{advanced}] = {fitting}
    operator.setitem({x}, np.s_[{basic}], {fitting})
    {x}[{mask}] = {number}
    {x}.flat[{flat_index}] = {number}
    {x}.fill({number})
    np.copyto({x}, {operand}, where?={mask})
    np.fill_diagonal({x}, {number})
    np.put({x}, {positions}, {number})
    np.put_along_axis({x}, np.argmax({mask}, axis=0)[None], {number}, 0)
    np.putmask({x}, {mask}, {number})
    """,
    Precision.EXACT,
    kinds="biufc",
    writes=True,
)

UPDATES = Table(
    """
    {x} {+|-|*}= {operand}
    {x} {+|-|*}= {same}
    {x}[{basic}] {+|-|*}= {fitting}
    {x}[{advanced}] += {fitting}
    np.{add|multiply|maximum}({x}, {operand}, out={x}, where?={mask})
    np.negative({same}, out={x})
    """,
    Precision.POINTWISE,
    writes=True,
)

OTHER_UPDATES = Table(
    """
    {x} {/|%|**|&|^}= {operand}
    {x} {<<|>>}= {count}
    {x}[{mask}] *= {number}
    {x}.sort(axis={axis})
    np.clip({x}, 0, 2, out={x})
    np.copyto({x}, np.nan_to_num({x}.copy(), copy=False))
    np.{place|putmask}({x}, {mask}, [1, 0, 3])
    """,
    Precision.POINTWISE,
    writes=True,
)

SCATTERS = Table(
    "np.{add|subtract}.at({x}, {indices}, {x}.dtype.type({count}))",
    Precision.POINTWISE,
    kinds="iuf",
    writes=True,
)

FILLS = Table("{x}[...] = {count}", Precision.EXACT, kinds="biufc", writes=True)

REARRANGEMENTS = Table(
    """
    {x}[{advanced}]
    {x}[{advanced}]
    {x}.take({indices}, axis?={axis})
    {x}.repeat({count}, axis?={axis})
    np.take({x}, {indices}, axis?={axis}, out?={out})
    np.take_along_axis({x}, np.argsort({mask}, axis=-1, kind="stable"), -1)
    np.{concatenate|stack}([{x}, {like}], axis?={axis}, out?={out})
    np.concatenate([{x}, {array}], axis={None|0}, dtype?={dtype})
    np.{concatenate|stack|hstack|vstack}([{x}])
    np.{hstack|vstack|stack}([{x}, {like}], dtype?={float_dtype})
    np.{dstack|column_stack|block}([{x}, {like}])
    np.append({x}, {like}, axis?={axis})
    np.roll({x}, {offset}, axis?={axis})
    np.tile({x}, {1|2|(2, 1)})
    np.repeat({x}, {1|2|[1, 0, 2]}, axis?={axis})
    np.resize({x}, {4|(2, 3)|(3, 3)})
    np.pad({x}, {0|1|(0, 2)}, mode?="{edge|reflect|symmetric|wrap}")
    np.pad({x}, 1, constant_values={count})
    np.{tril|triu}({x}, k?={offset})
    np.delete({x}, {places}, axis?={axis})
    np.insert({x}, {places}, {count}, axis?={axis})
    np.insert({x}, {places}, {[7, 8]|[7, 8, 9]}, axis?={axis})
    np.where({mask}, {x}, {array})
    np.where({mask}, {0|100|2.5}, {x})
    np.select([{mask}, {mask}], [{x}, {same}], default?={count})
    np.{zeros_like|ones_like}({x}, dtype?={dtype}, shape?=(2, 3))
    np.full_like({x}, {count}, dtype?={dtype})
    +{x}
    """,
    Precision.EXACT,
    kinds="biufc",
)

SELECTIONS = Table(
    """
    {x}[{mask}]
    {x} {<|<=|>|>=|==|!=} {operand}
    {x} {<|==} {extreme}
    {x}.{max|min|any|all}(axis={axes}, keepdims?=True)
    {x}.{argmax|argmin}(axis={axis})
    np.{max|min|amax|nanmax|nanmin|any|all}({x}, axis?={axes}, keepdims?=True, out?={out})
    np.{max|min}({x}, axis?={axis}, initial={count}, where?={mask})
    np.{argmax|argmin}({x}, axis?={axis}, keepdims?=True)
    np.{nanargmax|nanargmin}({x}, axis?={axis})
    np.count_nonzero({x}, axis?={axes}, keepdims?=True)
    np.{nonzero|where|argwhere|flatnonzero}({x})
    np.sort({x}, axis?={axis_or_none})
    np.argsort({x}, axis?={axis_or_none}, kind="stable")
    np.partition({x}, 1, axis=0)[1].copy()
    np.take_along_axis({x}, np.argpartition({x}, 0, axis=0), 0)[0].copy()
    np.lexsort(({x}, {like}), axis?={axis})
    np.searchsorted({x}, {array}, side?="right", sorter=np.argsort({x}, kind="stable"))
    np.unique({x} > 1, axis={axis}, return_counts?=True)
    np.sort(np.unique_values({x}))
    np.ix_({x}, {vector})[0].copy()
    np.nextafter({x}.astype("float32") + 0.125, {count})
    np.searchsorted(np.sort({x}, axis=None), {0|2|2.5|100}, side?="right")
    np.digitize({x}, {[0, 1, 3]|[2.5, 1, -1]|[1, 3, 2]}, right?=True)
    np.unique({x}, return_index?=True, return_counts?=True)
    np.unique({x}.ravel(), return_inverse=True)
    np.{union1d|intersect1d|setdiff1d|setxor1d}({x}, {same})
    np.isin({x}, {operand}, invert?=True)
    np.extract({mask}, {x})
    np.compress([True, False, True], {x}, axis?={axis})
    np.choose({x}, [{same}, {count}, {like}])
    np.trim_zeros({x}, trim?="{f|b}")
    np.unravel_index({x}, {(2, 3)|(20, 20)})
    np.ravel_multi_index(({x}, {same}), {(4, 4)|(250, 250)})
    np.{tril_indices_from|triu_indices_from|diag_indices_from}({mask})
    np.bincount({x} % 8, minlength?=6)
    np.{isnan|isinf|isfinite|isposinf|isneginf|isreal|iscomplex|logical_not}({x})
    np.{equal|not_equal|less|less_equal|greater|greater_equal}({x}, {operand}, dtype?=bool)
    np.{logical_and|logical_or|logical_xor}({x}, {operand}, out?={out})
    np.{maximum|minimum|fmax|fmin|logical_and|logical_or}.reduce({x}, axis?={axes}, keepdims?=True)
    np.{maximum|minimum|fmax|fmin|logical_and|logical_or}.accumulate({x}, axis?={axis})
    np.{less|equal|maximum}.outer({x}, {vector})
    """,
    Precision.EXACT,
)

FORMULAS = Table(
    """
    {x} {+|-|*|/|%|**|&|^} {operand}
    {operand} {+|-|*|/|%} {x}
    {x} {+|*|-} {extreme}
    {x} {<<|>>} {count}
    {-|~}{x}
    abs({x})
    {x}.clip({number}, {number})
    {x}.round({offset})
    np.{add|subtract|multiply|divide|maximum}({x}, {operand}, dtype?={dtype}, out?={out})
    np.{add|subtract|multiply|divide|maximum}({x}, {operand}, out={like}, where?={mask})
    np.{remainder|power|minimum}({x}, {operand}, dtype?={dtype}, out?={out})
    np.{fmax|fmin|fmod|copysign|heaviside|float_power}({x}, {operand})
    np.{hypot|arctan2|logaddexp|logaddexp2}({x}, {operand}, dtype?={dtype})
    np.{bitwise_and|bitwise_or|bitwise_xor}({x}, {operand}, dtype?={dtype})
    np.{left_shift|right_shift|ldexp}({x}, {count})
    np.{add|subtract|multiply}.outer({x}, {vector}, dtype?={dtype})
    np.{negative|positive|absolute|sign|square|conjugate|invert}({x}, dtype?={dtype}, out?={out})
    np.{floor|ceil|trunc|rint|fabs|sqrt|cbrt}({x}, dtype?={dtype}, out?={out})
    np.{exp|exp2|expm1|log|log2|log10|log1p|deg2rad|rad2deg}({x}, out?={out})
    np.{sin|cos|tan|sinh|cosh|tanh}({x})
    np.{arcsin|arccos|arctan|arcsinh|arccosh|arctanh}({x})
    np.{modf|fix|signbit}({x})
    np.angle({x}, deg?=True)
    np.reciprocal({x} + ({x} == 0))
    np.{round|around}({x}, {offset})
    np.clip({x}, {operand}, {None|3|2.5})
    np.nan_to_num({x}, nan?=2, posinf=9, neginf=-9)
    np.isclose({x}, {operand}, rtol?=0.3, atol?=0.6, equal_nan?=True)
    np.diff({x}, n?={count}, axis?={axis}, prepend?={count}, append?={count})
    np.ediff1d({x}, to_begin?={count}, to_end?={count})
    np.{outer|kron}({x}, {vector})
    np.vander({x}, N?={count}, increasing?=True)
    np.ptp({x}, axis?={axes}, keepdims?=True)
    """,
    Precision.POINTWISE,
)

# At an infinity, the array API standard prescribes other quotients than NumPy gives.
QUOTIENTS = Table(
    """
    {x} // {operand}
    {operand} // {x}
    operator.ifloordiv({x}.copy(), {operand})
    {divmod|np.divmod}({x}, {operand})
    np.floor_divide({x}, {operand}, dtype?="{int32|float32}", out?={out})
    """,
    Precision.POINTWISE,
    kinds="iuf",
    needs_finite=True,
)

STATISTICS = Table(
    """
    {x}.{sum|prod|mean|var|std}(axis={axes}, keepdims?=True)
    {x}.{sum|prod|cumsum|cumprod}(axis={axis}, dtype?={total_dtype})
    np.{sum|prod|nansum}({x}, axis?={axes}, dtype?={total_dtype}, keepdims?=True, out?={out})
    np.{sum|prod|mean}({x}, axis?={axis}, where={mask})
    np.mean({x}, axis?={axes}, dtype?={float_dtype}, keepdims?=True, out?={out})
    np.{nanmean|nanprod}({x}, axis?={axes}, keepdims?=True)
    np.{var|std}({x}, axis?={axes}, dtype?="float64", ddof?=1, keepdims?=True)
    np.{nanvar|nanstd}({x}, axis?={axes}, ddof?=1, keepdims?=True)
    np.{cumsum|cumprod}({x}, axis?={axis}, dtype?={total_dtype}, out?={out})
    np.{cumulative_sum|cumulative_prod}({x}, axis={axis}, include_initial?=True)
    np.nancumsum({x}, axis?={axis})
    np.{add|multiply}.reduce({x}, axis?={axes}, dtype?={dtype}, keepdims?=True, out?={out})
    np.{add|multiply}.accumulate({x}, axis?={axis}, dtype?={dtype})
    np.logaddexp.{reduce|accumulate}({x}, axis?={axis})
    np.{median|nanmedian}({x}, axis?={axes}, keepdims?=True)
    np.average({x}, axis?={axis}, weights?={weights}, returned?=True, keepdims?=True)
    np.trace({x}, offset?={offset})
    np.bincount(np.resize({x}, 3) % 8, weights={vector})
    np.histogram({x}, bins?={3|[0, 1, 2.5, 9]}, range?=(-1, 3), weights?={weights})
    np.histogram({x}, [-2, 0, 1, 9], density=True)
    np.gradient({x}, axis?={axis})
    np.gradient({x}, {coordinates}, axis=-1)
    np.trapezoid({x}, dx?=0.5, axis?={axis})
    np.trapezoid({x} % 16, {coordinates})
    np.{convolve|correlate}({x}, {vector}, mode?="{same|valid|full}")
    np.interp({x}, [-1, 0.5, 4], [2, -3, 5], left?=7, right?=8, period?=6)
    np.polyval({vector}, {x})
    np.polyder({x}.ravel(), m?={count})
    np.{dot|inner|matmul|vdot|vecdot}({x}, {like})
    np.{dot|inner|matmul}(np.atleast_1d({x}), {vector})
    np.cross(np.resize({x}, 3), {matrix})
    {x} @ {x}.T
    np.tensordot({x}, {like}.T, axes={0|1})
    np.einsum("{i...,i...->...|...i,...i->i}", {x}, {like})
    np.einsum("{ii|i...->...}", {x})
    np.linalg.norm({x}, ord?={1|np.inf|-np.inf}, axis?={axis}, keepdims?=True)
    np.linalg.vector_norm({x}, ord?={0|1|3|np.inf}, axis?={axes})
    np.apply_along_axis(np.{sum|cumsum|sort}, {axis}, {x})
    """,
    Precision.OVERALL,
)

ALGEBRA = Table(
    """
    np.quantile({x}, {0.25|1|[0.5, 0.75]}, axis?={axis}, method?={method})
    np.{nanquantile|percentile|nanpercentile}({x}, {0.5|[0, 0.75]}, axis?={axes}, keepdims?=True)
    np.{cov|corrcoef}({x}, rowvar?=False)
    np.cov({x}, {same}, bias?=True)
    np.cov({x}, ddof?=0, fweights?=[1, 2, 1], aweights?=[0.5, 1, 2])
    np.sinc({x})
    np.unwrap({x}, axis?={axis}, period?=4.5)
    np.polyfit({coordinates}, {x}.T, 1)
    np.linspace({x}, 5, 3, endpoint?=False, axis?=-1)
    np.{geomspace|logspace}({x}, 5, 3, endpoint?=False)
    np.linalg.{det|svdvals|eigvalsh|matrix_rank|matrix_norm}({x} % 16)
    np.linalg.{inv|cholesky|slogdet|cond}({matrix})
    np.linalg.{eigvalsh|eigh}({matrix}, UPLO="{L|U}")[0]
    abs(np.linalg.qr({matrix})[{0|1}])
    np.linalg.svd({x} % 16, full_matrices?=False)[1]
    np.linalg.matrix_norm({x}, ord={1|-1|np.inf}, keepdims?=True)
    np.linalg.pinv({matrix}, hermitian?=True)
    np.linalg.solve({matrix}, {x})
    np.linalg.lstsq({matrix}, {x}, rcond=None)[{0|3}]
    np.linalg.matrix_power({x}, {count})
    np.linalg.multi_dot([{x}, {x}.T, {x}])
    np.linalg.norm({x}, {2|"nuc"|"fro"})
    np.fft.{fft|ifft|rfft|irfft|hfft|ihfft}({x}, n?=4, axis?={axis}, norm?="{ortho|forward}")
    np.fft.{fft2|ifft2|rfft2|fftn|ifftn|rfftn|irfftn}({x}, norm?="ortho")
    np.fft.{fftn|rfftn|irfftn}({x}, s=(4,), axes=(0,))
    np.fft.{fftshift|ifftshift}({x}, axes?={axis})
    """,
    Precision.OVERALL,
    kinds="iuf",
    needs_finite=True,
)

READS = Table(
    """
    {x}.{tolist|item}()
    {x}.item({0|-1|7})
    {bool|len}({x})
    {float|int}({x}[(0,) * {x}.ndim])
    {x}.{shape|size|ndim}
    [row.tolist() for row in {x}]
    {number} in {x}
    np.{shape|size|ndim|iscomplexobj}({x})
    np.{array_equal|allclose}({x}, {same}, equal_nan?=True)
    """,
    Precision.EXACT,
)

EAGER = (
    *[VIEWS] * 10,
    *[WRITES] * 4,
    *[UPDATES] * 3,
    *[OTHER_UPDATES] * 2,
    SCATTERS,
    *[REARRANGEMENTS] * 4,
    *[SELECTIONS] * 5,
    *[FORMULAS] * 5,
    QUOTIENTS,
    *[STATISTICS] * 5,
    *[ALGEBRA] * 2,
    *[READS] * 2,
)
"""The tables of a program, each as often as it is to be drawn."""

TRACEABLE = (*[VIEWS, WRITES] * 3, *[UPDATES, REARRANGEMENTS] * 2, SCATTERS)
"""The tables in which no shape depends on a value, and no compiler has room to round otherwise."""
