"""The counting peer: an interpolated, modified Kneser-Ney model (Chen and Goodman 1998)."""

import numpy as np

ORDERS = 4, 5, 6, 7, 8, 9, 10, 12


def best_loss(train: np.ndarray, val: np.ndarray) -> float:
    """Nats per character on `val`, at the order that does best there."""
    ids = np.concatenate([train, val]).astype(np.int64)
    symbols, cut = int(ids.max()) + 1, len(train)

    # For each length: every place's n-gram, numbered; where each first ends; and its context.
    levels, context = [], np.zeros_like(ids)
    for _ in range(ORDERS[-1]):
        _, first, gram = np.unique(context * symbols + ids, return_index=True, return_inverse=True)
        levels.append((gram, first, context))
        context = np.roll(gram, 1)

    losses, chances = [], np.full(len(val), 1 / len(np.unique(ids)))
    for length, (gram, first, _) in enumerate(levels, 1):
        if length in ORDERS:
            counts = np.bincount(gram[:cut], minlength=len(first))
            losses.append(-np.log(_interpolate(counts, levels[length - 1], cut, chances)).mean())
        if length < len(levels):  # below the top, an n-gram counts the characters seen before it
            longer = levels[length][1]
            counts = np.bincount(gram[longer[longer < cut]], minlength=len(first))
            chances = _interpolate(counts, levels[length - 1], cut, chances)
    return float(min(losses))


def _interpolate(counts: np.ndarray, level: tuple, cut: int, shorter: np.ndarray) -> np.ndarray:
    """Take a discount off every count, and share it out as the shorter n-grams suggest."""
    gram, first, context = level
    _, once, twice, thrice, four_times = np.bincount(counts.clip(max=5), minlength=6)[:5].clip(1)
    ratios = np.array([2 * twice / once, 3 * thrice / twice, 4 * four_times / thrice])
    steps = np.arange(1, 4)
    discounts = np.append(0, (steps - once / (once + 2 * twice) * ratios).clip(0.1, steps))
    taken = discounts[counts.clip(max=3)]
    size = context.max() + 1
    totals = np.bincount(context[first], counts, size)[context[cut:]]
    spare = np.bincount(context[first], taken, size)[context[cut:]]
    mixed = ((counts - taken)[gram[cut:]] + spare * shorter) / totals.clip(1)
    return np.where(totals > 0, mixed, shorter)
