"""The functions of `xt.nn`, by chapter."""

from crosstensor._functions.nn.activations import *
from crosstensor._functions.nn.adaptive import *
from crosstensor._functions.nn.attention import *
from crosstensor._functions.nn.convolution import *
from crosstensor._functions.nn.dropout import *
from crosstensor._functions.nn.linear import *
from crosstensor._functions.nn.losses import *
from crosstensor._functions.nn.norms import *
from crosstensor._functions.nn.pixels import *
from crosstensor._functions.nn.pooling import *
from crosstensor._functions.nn.recurrence import *
from crosstensor._functions.nn.resizing import *
from crosstensor._functions.nn.sampling import *
