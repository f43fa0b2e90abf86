"""Decode and batch a folder of photographs, on the backend that CROSSTENSOR_BACKEND names.

CROSSTENSOR_BACKEND=jax python examples/batch_photos.py ~/Pictures --batch-size 32
"""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from tqdm import tqdm

import crosstensor as xt

SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}


def load(path: Path, side: int) -> dict[str, Any]:
    """Read a photograph upright, cropped to a square, as (3, side, side) from 0 to 1."""
    with Image.open(path) as file:
        photo = ImageOps.exif_transpose(file)
    if photo.mode.startswith("I"):  # 16-bit grey, which Pillow's conversion would clip.
        photo = Image.fromarray((np.asarray(photo) // 257).clip(0, 255).astype("uint8"))
    square = ImageOps.fit(photo.convert("RGB"), (side, side))
    return {"pixels": np.asarray(square, np.float32).transpose(2, 0, 1) / 255, "path": path}


def sample_folder() -> Path:
    import matplotlib

    return Path(matplotlib.get_data_path(), "sample_data")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, help="default: matplotlib's samples")
    parser.add_argument("--batch-size", type=positive, default=64)
    parser.add_argument("--side", type=positive, default=224, help="in pixels")
    arguments = parser.parse_args()

    folder = arguments.folder or sample_folder()
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)
    try:
        batches = xt.map_and_batch(
            partial(load, side=arguments.side), paths, arguments.batch_size, on_error="skip"
        )
    except xt.BackendError as error:
        sys.exit(str(error))

    count, colour = 0, np.zeros(3)
    with tqdm(total=len(paths), unit="photo", disable=not paths) as progress:
        for batch in batches:
            count += len(batch["path"])
            colour += xt.to(xt.sum(batch["pixels"], axis=(0, 2, 3)), "numpy")
            progress.update(count + batches.skipped - progress.n)
        progress.update(len(paths) - progress.n)
    if not count:
        sys.exit(f"there is no readable photograph in {str(folder)!r}; give a folder with some")

    print(f"backend:     {xt.backend_of(batch['pixels'])}")
    print(f"last batch:  {xt.static_shape(batch['pixels'])}")
    print(f"photographs: {count}")
    print(f"unreadable:  {batches.skipped}")
    print("mean colour:", *(f"{part:.3f}" for part in colour / (count * arguments.side**2)))


if __name__ == "__main__":
    main()
