"""Keras models. Keras is no backend: its variables are tensors of TensorFlow, JAX or PyTorch."""
