"""Keras 2's `keras.backend`, on any backend, with the meanings that it has on TensorFlow.

>>> from crosstensor.shims import keras_backend as K
>>> K.mean(K.equal(K.argmax(K.constant([[0.1, 0.9], [0.8, 0.2]])), 1))
array(0.5, dtype=float32)
"""

from typing import TYPE_CHECKING

from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor.shims._exports import public_names
from crosstensor.shims._missing import lookup
from crosstensor.shims.keras_backend import (
    _activations,
    _arranging,
    _control,
    _creation,
    _elementwise,
    _images,
    _inspection,
    _losses,
    _products,
    _random,
    _reductions,
    _settings,
    _wrapping,
)

_wrapped = _wrapping.wrapping

portable = _wrapping.portable

# These give no tensor.
batch_get_value = _inspection.batch_get_value
count_params = _inspection.count_params
dtype = _inspection.dtype
eval = _inspection.eval
get_value = _inspection.get_value
int_shape = _inspection.int_shape
ndim = _inspection.ndim

# These wrap their own results, with which they keep the logits.
sigmoid = _activations.sigmoid
softmax = _activations.softmax

# The others are wrapped here, and not where they are defined, since they call each other on
# native tensors, and so does the TensorFlow shim.
batch_normalization = _wrapped(_activations.batch_normalization)
elu = _wrapped(_activations.elu)
hard_sigmoid = _wrapped(_activations.hard_sigmoid)
l2_normalize = _wrapped(_activations.l2_normalize)
relu = _wrapped(_activations.relu)
softplus = _wrapped(_activations.softplus)
softsign = _wrapped(_activations.softsign)
tanh = _wrapped(_activations.tanh)

batch_flatten = _wrapped(_arranging.batch_flatten)
concatenate = _wrapped(_arranging.concatenate)
expand_dims = _wrapped(_arranging.expand_dims)
flatten = _wrapped(_arranging.flatten)
gather = _wrapped(_arranging.gather)
one_hot = _wrapped(_arranging.one_hot)
permute_dimensions = _wrapped(_arranging.permute_dimensions)
repeat = _wrapped(_arranging.repeat)
repeat_elements = _wrapped(_arranging.repeat_elements)
reshape = _wrapped(_arranging.reshape)
reverse = _wrapped(_arranging.reverse)
spatial_2d_padding = _wrapped(_arranging.spatial_2d_padding)
squeeze = _wrapped(_arranging.squeeze)
stack = _wrapped(_arranging.stack)
temporal_padding = _wrapped(_arranging.temporal_padding)
tile = _wrapped(_arranging.tile)
transpose = _wrapped(_arranging.transpose)

in_train_phase = _wrapped(_control.in_train_phase)
stop_gradient = _wrapped(_control.stop_gradient)
switch = _wrapped(_control.switch)

arange = _wrapped(_creation.arange)
cast = _wrapped(_creation.cast)
cast_to_floatx = _wrapped(_creation.cast_to_floatx)
constant = _wrapped(_creation.constant)
eye = _wrapped(_creation.eye)
identity = _wrapped(_creation.identity)
ones = _wrapped(_creation.ones)
ones_like = _wrapped(_creation.ones_like)
variable = _wrapped(_creation.variable)
zeros = _wrapped(_creation.zeros)
zeros_like = _wrapped(_creation.zeros_like)

abs = _wrapped(_elementwise.abs)
clip = _wrapped(_elementwise.clip)
cos = _wrapped(_elementwise.cos)
equal = _wrapped(_elementwise.equal)
exp = _wrapped(_elementwise.exp)
greater = _wrapped(_elementwise.greater)
greater_equal = _wrapped(_elementwise.greater_equal)
less = _wrapped(_elementwise.less)
less_equal = _wrapped(_elementwise.less_equal)
log = _wrapped(_elementwise.log)
maximum = _wrapped(_elementwise.maximum)
minimum = _wrapped(_elementwise.minimum)
not_equal = _wrapped(_elementwise.not_equal)
pow = _wrapped(_elementwise.pow)
round = _wrapped(_elementwise.round)
sign = _wrapped(_elementwise.sign)
sin = _wrapped(_elementwise.sin)
sqrt = _wrapped(_elementwise.sqrt)
square = _wrapped(_elementwise.square)

bias_add = _wrapped(_images.bias_add)
conv1d = _wrapped(_images.conv1d)
conv2d = _wrapped(_images.conv2d)
depthwise_conv2d = _wrapped(_images.depthwise_conv2d)
pool2d = _wrapped(_images.pool2d)
resize_images = _wrapped(_images.resize_images)

is_sparse = _wrapped(_inspection.is_sparse)
shape = _wrapped(_inspection.shape)
to_dense = _wrapped(_inspection.to_dense)

binary_crossentropy = _wrapped(_losses.binary_crossentropy)
categorical_crossentropy = _wrapped(_losses.categorical_crossentropy)
in_top_k = _wrapped(_losses.in_top_k)
sparse_categorical_crossentropy = _wrapped(_losses.sparse_categorical_crossentropy)

batch_dot = _wrapped(_products.batch_dot)
dot = _wrapped(_products.dot)

dropout = _wrapped(_random.dropout)
random_bernoulli = _wrapped(_random.random_bernoulli)
random_binomial = random_bernoulli
random_normal = _wrapped(_random.random_normal)
random_normal_variable = _wrapped(_random.random_normal_variable)
random_uniform = _wrapped(_random.random_uniform)
random_uniform_variable = _wrapped(_random.random_uniform_variable)
truncated_normal = _wrapped(_random.truncated_normal)

all = _wrapped(_reductions.all)
any = _wrapped(_reductions.any)
argmax = _wrapped(_reductions.argmax)
argmin = _wrapped(_reductions.argmin)
cumprod = _wrapped(_reductions.cumprod)
cumsum = _wrapped(_reductions.cumsum)
logsumexp = _wrapped(_reductions.logsumexp)
max = _wrapped(_reductions.max)
mean = _wrapped(_reductions.mean)
min = _wrapped(_reductions.min)
prod = _wrapped(_reductions.prod)
std = _wrapped(_reductions.std)
sum = _wrapped(_reductions.sum)
var = _wrapped(_reductions.var)

backend = _wrapped(_settings.backend)
epsilon = _wrapped(_settings.epsilon)
floatx = _wrapped(_settings.floatx)
image_data_format = _wrapped(_settings.image_data_format)
name_scope = _wrapped(_settings.name_scope)
set_epsilon = _wrapped(_settings.set_epsilon)
set_floatx = _wrapped(_settings.set_floatx)
set_image_data_format = _wrapped(_settings.set_image_data_format)

if not TYPE_CHECKING:
    __all__ = public_names(globals())
    __getattr__ = lookup(__name__, __all__)

exempt_from_rewriting(list(globals().values()))
