"""Classify a photograph with ResNet-18, on the backend that CROSSTENSOR_BACKEND names.

CROSSTENSOR_BACKEND=jax python examples/classify_photo.py cat.jpg
"""

import argparse
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

import crosstensor as xt
from crosstensor import nn
from preprocess_photo import read_photo, sample_photo

Tensor = Any
Weights = Mapping[str, Tensor]

MODEL = "timm/resnet18.a1_in1k"
LABELS = "microsoft/resnet-50"  # Its configuration names the same thousand classes.
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SIDE, CROP = 224, 0.95


def resnet18(weights: Weights, images: Tensor) -> Tensor:
    """Return the logits of (N, 3, H, W) images."""
    x = nn.relu(conv_norm(weights, "conv1", "bn1", images, stride=2, padding=3))
    x = nn.max_pool2d(x, 3, stride=2, padding=1)
    for stage in (1, 2, 3, 4):
        x = block(weights, f"layer{stage}.0", x, stride=1 if stage == 1 else 2)
        x = block(weights, f"layer{stage}.1", x, stride=1)
    features = xt.squeeze(nn.adaptive_avg_pool2d(x, 1), (2, 3))
    return nn.linear(features, weights["fc.weight"], weights["fc.bias"])


def block(weights: Weights, name: str, x: Tensor, stride: int) -> Tensor:
    y = nn.relu(conv_norm(weights, f"{name}.conv1", f"{name}.bn1", x, stride, padding=1))
    y = conv_norm(weights, f"{name}.conv2", f"{name}.bn2", y, stride=1, padding=1)
    if stride > 1:
        x = conv_norm(weights, f"{name}.downsample.0", f"{name}.downsample.1", x, stride, padding=0)
    return nn.relu(xt.add(x, y))


def conv_norm(
    weights: Weights, conv: str, norm: str, x: Tensor, stride: int, padding: int
) -> Tensor:
    x = nn.conv2d(x, weights[f"{conv}.weight"], stride=stride, padding=padding)
    parts = ("running_mean", "running_var", "weight", "bias")
    return nn.batch_norm(x, *[weights[f"{norm}.{part}"] for part in parts])


def as_input(photo: Image.Image) -> np.ndarray[Any, Any]:
    """Crop and scale a photograph as the model was trained on, into a batch of one."""
    square = ImageOps.fit(photo, (SIDE, SIDE), Image.Resampling.BICUBIC, bleed=(1 - CROP) / 2)
    return ((np.asarray(square) / 255 - MEAN) / STD).transpose(2, 0, 1)[None].astype("float32")


def download() -> tuple[Weights, dict[str, str]]:
    """Return the weights, as NumPy arrays, and the name of each class."""
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    labels = json.loads(Path(hf_hub_download(LABELS, "config.json")).read_bytes())["id2label"]
    return load_file(hf_hub_download(MODEL, "model.safetensors")), labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photo", nargs="?", type=Path, help="default: matplotlib's sample")
    photo = read_photo(parser.parse_args().photo or sample_photo())
    try:
        images = xt.asarray(as_input(photo))
        weights, labels = download()
    except ImportError as error:
        sys.exit(f"{error}; install crosstensor[pretrained]")
    except (xt.BackendError, OSError) as error:
        sys.exit(str(error))

    logits = resnet18(xt.to(weights, images), images)
    (chances,) = xt.to(nn.softmax(logits, dim=1), "numpy")
    print(f"backend: {xt.backend_of(logits)}")
    for best in np.argsort(-chances)[:5]:
        print(f"{chances[best]:7.1%}  {labels[str(best)]}")


if __name__ == "__main__":
    main()
