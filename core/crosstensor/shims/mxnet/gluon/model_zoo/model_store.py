"""`mxnet.gluon.model_zoo.model_store`. It finds weights on disk, and downloads none."""

import glob
import os

from crosstensor.shims.mxnet.base import data_dir

__all__ = ["get_model_file"]


def get_model_file(name: str, root: str | None = None) -> str:
    """Return the path of a network's `.params` file, whose name may end in a hash."""
    folder = os.path.expanduser(root or os.path.join(data_dir(), "models"))
    stem = glob.escape(os.path.join(folder, name))
    any_hash = "[0-9a-f]" * 8
    found = glob.glob(f"{stem}-{any_hash}.params") + glob.glob(f"{stem}.params")
    if len(found) != 1:
        raise FileNotFoundError(
            f"{folder} has {len(found)} files of weights for {name}, and nothing is downloaded; "
            "put one there, or call load_parameters with its path"
        )
    return found[0]
