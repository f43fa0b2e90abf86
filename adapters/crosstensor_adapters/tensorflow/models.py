"""TensorFlow's models are Keras's, which has a folder of its own."""

from crosstensor.capabilities import Models


class TensorFlowModels(Models):
    layout = "tensorflow"
