"""Prepare photographs for an ImageNet model, and undo it, on the backend CROSSTENSOR_BACKEND names.

CROSSTENSOR_BACKEND=torch python examples/preprocess_photo.py cat.jpg dog.png --output out.png
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

import crosstensor as xt

Batch = TypeVar("Batch")

MEAN_R, MEAN_G, MEAN_B = 123.680, 116.779, 103.939
LONGEST_SIDE = 1024


def preprocess(batch: Batch) -> Batch:
    """Turn (N, 3, H, W) RGB photographs into BGR, less the ImageNet means."""
    r, g, b = xt.split(xt.swapaxes(batch, 0, 1), 3)
    planes = [xt.subtract(b, MEAN_B), xt.subtract(g, MEAN_G), xt.subtract(r, MEAN_R)]
    return xt.swapaxes(xt.concat(planes), 0, 1)


def restore(batch: Batch) -> Batch:
    """Undo `preprocess`."""
    b, g, r = xt.split(xt.swapaxes(batch, 0, 1), 3)
    planes = [xt.add(r, MEAN_R), xt.add(g, MEAN_G), xt.add(b, MEAN_B)]
    return xt.swapaxes(xt.concat(planes), 0, 1)


def read_photo(path: Path) -> Image.Image:
    """Read a photograph upright and as 8-bit RGB, with white behind what is transparent."""
    try:
        with Image.open(path) as file:
            photo = ImageOps.exif_transpose(file)
            if photo.mode.startswith("I"):  # 16-bit grey, which Pillow's conversion would clip.
                photo = Image.fromarray(
                    (np.asarray(photo) / 257).clip(0, 255).round().astype("uint8")
                )
            white = Image.new("RGBA", photo.size, "white")
            return Image.alpha_composite(white, photo.convert("RGBA")).convert("RGB")
    except UnidentifiedImageError:
        sys.exit(f"{str(path)!r} is not an image; give a file such as a JPEG or a PNG")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        sys.exit(f"cannot read {str(path)!r}: {getattr(error, 'strerror', None) or error}")


def read_batch(paths: Sequence[Path]) -> np.ndarray[Any, Any]:
    """Read photographs as (N, 3, H, W). Each is scaled and cropped to the size of the first."""
    first = read_photo(paths[0])
    first.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    photos = [first, *(ImageOps.fit(read_photo(path), first.size) for path in paths[1:])]
    return np.stack([np.asarray(photo, np.float32) for photo in photos]).transpose(0, 3, 1, 2)


def save_picture(stages: Sequence[np.ndarray[Any, Any]], path: Path) -> None:
    """Save a row for each photograph, with a column for each stage."""
    rows = np.concatenate(stages, axis=3).transpose(0, 2, 3, 1)
    picture = Image.fromarray(np.concatenate(list(rows)).round().clip(0, 255).astype("uint8"))
    try:
        picture.save(path)
    except (OSError, KeyError, ValueError) as error:
        sys.exit(f"cannot save {str(path)!r}: {getattr(error, 'strerror', None) or error}")


def sample_photo() -> Path:
    import matplotlib

    return Path(matplotlib.get_data_path(), "sample_data", "grace_hopper.jpg")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "photos", nargs="*", type=Path, metavar="PHOTO", help="default: matplotlib's sample"
    )
    parser.add_argument(
        "--output", type=Path, help="save a picture here: before, preprocessed, restored"
    )
    arguments = parser.parse_args()

    photos = read_batch(arguments.photos or [sample_photo()])
    try:
        batch = xt.asarray(photos)
    except xt.BackendError as error:
        sys.exit(str(error))
    prepared = preprocess(batch)
    restored = xt.to(restore(prepared), "numpy")

    print(f"backend:          {xt.backend_of(prepared)}")
    print(f"native type:      {type(prepared).__module__}.{type(prepared).__name__}")
    print(f"shape:            {xt.static_shape(prepared)}")
    print(f"round-trip error: {np.abs(restored - photos).max():.1e}")
    if arguments.output:
        save_picture([photos, xt.to(prepared, "numpy") + 128, restored], arguments.output)
        print(f"picture:          {arguments.output}")


if __name__ == "__main__":
    main()
