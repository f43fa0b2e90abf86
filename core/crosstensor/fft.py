"""The standard's Fourier transforms.

`norm` says which way divides by the length: "backward", "forward", or "ortho", in which both
divide by its root.
"""

from typing import TYPE_CHECKING

from crosstensor._loading import on_first_use

if TYPE_CHECKING:
    from crosstensor._functions.fourier import *
else:
    __getattr__, __dir__ = on_first_use(__name__, ["_functions.fourier"])

__all__ = [
    "fft",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfftn",
    "rfft",
    "rfftfreq",
    "rfftn",
]
