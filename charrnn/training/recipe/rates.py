"""The peak learning rates, from scratch. fine_tuning.py lowers them."""

import numpy as np

from charrnn.model.weights import Architecture
from charrnn.training.recipe.workload import Workload


def learning_rate(model: Architecture, steps: float) -> float:
    rate = 0.016 * min(1, 128 / model.hidden_size) ** 0.7
    return rate * min(max(600 / steps, 1), 2) ** 0.6  # few steps must be long ones


def table_rate(data: Workload) -> float:
    """In a short text each n-gram comes seldom, and must be learnt at once."""
    return (
        0.08 * (1e6 / np.clip(data.chars, 2e4, 1e7)) ** 0.17 * (0.4 if data.is_logographic else 1)
    )
