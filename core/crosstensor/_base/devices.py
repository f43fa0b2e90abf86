"""Device names. The neutral forms are "cpu" and "kind:index", such as "gpu:0"."""

KINDS = {
    "cpu": "cpu",
    "gpu": "gpu",
    "cuda": "gpu",
    "rocm": "gpu",
    "tpu": "tpu",
    "mps": "mps",
    "xpu": "xpu",
    "npu": "npu",
    "meta": "meta",
}


def neutral_name(text: str) -> str | None:
    """Return the neutral form of a device's name, or None if `text` names no device.

    A name without an index, such as "gpu", keeps that form: it means the current one of its kind.
    """
    last_part = text.lower().rpartition("/")[2]  # TensorFlow's "/job:localhost/device:GPU:0"
    typed_kind, colon, index = last_part.strip().removeprefix("device:").partition(":")
    kind = KINDS.get(typed_kind.strip())
    index = index.strip()
    if kind is None or not colon:
        return kind
    if not index.isdecimal() or len(index) >= 10:
        return None
    if kind == "cpu" and int(index) == 0:
        return kind
    return f"{kind}:{int(index)}"


def matches(wanted: str, device: str) -> bool:
    """Tell whether `device` is the one that `wanted` names, or one of the kind that it names."""
    return device == wanted or (wanted != "cpu" and device.startswith(wanted + ":"))
