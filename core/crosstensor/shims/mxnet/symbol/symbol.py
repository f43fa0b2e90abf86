"""`mxnet.symbol.symbol`, through which some code names the class and its makers."""

from crosstensor.shims.mxnet.symbol._files import load as load
from crosstensor.shims.mxnet.symbol._files import load_json as load_json
from crosstensor.shims.mxnet.symbol._symbols import Group as Group
from crosstensor.shims.mxnet.symbol._symbols import Symbol as Symbol
from crosstensor.shims.mxnet.symbol._symbols import var as var

Variable = var
