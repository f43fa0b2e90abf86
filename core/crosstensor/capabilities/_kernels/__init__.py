"""The kernels behind the array functions, by area. Each area derives from those before it."""
