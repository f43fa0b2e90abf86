"""Keras is a frontend, and no backend: its variables hold tensors of TensorFlow, JAX or PyTorch."""

from crosstensor_adapters.keras.protocol import KerasFrontend

frontend = KerasFrontend()
