"""The typed definitions of the public functions, by chapter, each above its rule.

A function is public where the `__all__` of `crosstensor` or `linalg` names it. The chapters that
only a submodule needs, such as `decompositions` or `fourier`, are left to it to import.
"""

from crosstensor._functions.blocks import *
from crosstensor._functions.closeness import *
from crosstensor._functions.composing import *
from crosstensor._functions.creation import *
from crosstensor._functions.data_types import *
from crosstensor._functions.differences import *
from crosstensor._functions.einsum import *
from crosstensor._functions.elementwise.arithmetic import *
from crosstensor._functions.elementwise.logic import *
from crosstensor._functions.elementwise.transcendental import *
from crosstensor._functions.estimates import *
from crosstensor._functions.indexing import *
from crosstensor._functions.inspection import *
from crosstensor._functions.inspection import __array_api_version__ as __array_api_version__
from crosstensor._functions.inspection import __array_namespace_info__ as __array_namespace_info__
from crosstensor._functions.joining import *
from crosstensor._functions.missing import *
from crosstensor._functions.order_statistics import *
from crosstensor._functions.products import *
from crosstensor._functions.ranges import *
from crosstensor._functions.repeating import *
from crosstensor._functions.searching import *
from crosstensor._functions.segments import *
from crosstensor._functions.shaping import *
from crosstensor._functions.sorting import *
from crosstensor._functions.statistical import *
from crosstensor._functions.subscripts import *
