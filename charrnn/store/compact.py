"""A model's arrays in fewer bits, as the bundled models have them: 8 a weight, 4 in the table.

Like the table, each matrix becomes small integers and a scale for each row. Training goes on from
the rounded weights, so a run's own files are never stored so.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
Layout = dict[str, tuple[tuple[int, ...], str]]  # each array's shape, and safetensors' type

_BYTES, _SCALES, _NIBBLES = "ngrams.bytes", "ngrams.scales", "ngrams.nibbles"
_STEP = 0.335  # between 16 levels, in standard deviations: the best for a bell curve (Max 1960)


def packed(arrays: Arrays) -> Arrays:
    result = dict(arrays)
    for name in _matrices(arrays):
        scales = np.abs(arrays[name]).max(axis=1).clip(1e-20) / 127
        result[name] = (arrays[name] / scales[:, None]).round().astype(np.int8)
        result[f"{name}.scales"] = scales
    if _BYTES in arrays:
        rows = result.pop(_BYTES).astype(np.float32)
        steps = _STEP * np.sqrt((rows**2).mean(axis=1))
        levels = (rows / steps[:, None] + 8).clip(0, 15).astype(np.uint8)
        levels = np.pad(levels, [(0, 0), (0, levels.shape[1] % 2)])
        result[_NIBBLES] = levels[:, 0::2] << 4 | levels[:, 1::2]
        result[_SCALES] = (arrays[_SCALES] * steps / 2).astype(np.float16)
    return result


def unpacked(arrays: Arrays) -> Arrays:
    result = dict(arrays)
    for name in _matrices(arrays):
        result[name] = arrays[name] * result.pop(f"{name}.scales")[:, None]
    if _NIBBLES in arrays:
        nibbles, width = result.pop(_NIBBLES), arrays["embedding.weight"].shape[1]
        levels = np.empty((len(nibbles), width), np.uint8)
        levels[:, 0::2], levels[:, 1::2] = nibbles >> 4, nibbles[:, : width // 2] & 15
        result[_BYTES] = 2 * levels.view(np.int8) - 15
        result[_SCALES] = arrays[_SCALES].astype(np.float32)
    return result


def layout(plain: Layout) -> Layout:
    """What `packed` makes of arrays that are laid out so."""
    result = dict(plain)
    for name, (shape, _) in plain.items():
        if name == _BYTES:
            del result[name]
            result[_NIBBLES] = (shape[0], (shape[1] + 1) // 2), "U8"
            result[_SCALES] = shape[:1], "F16"
        elif len(shape) == 2:
            result |= {name: (shape, "I8"), f"{name}.scales": (shape[:1], "F32")}
    return result


def _matrices(arrays: Arrays) -> list[str]:
    return [name for name, a in arrays.items() if a.ndim == 2 and not name.startswith("ngrams.")]
