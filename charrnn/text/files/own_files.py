"""How to know the files that charrnn writes: they are never data, and only they are replaced."""

import re

BEST, LAST = "best.safetensors", "last.safetensors"
CONFIG, METRICS, SAMPLES = "config.yaml", "metrics.jsonl", "samples.txt"
SEEN, COPIED_TEXT = "seen.hashes", "text.ids"  # only runs of format 2 have the second
PIPED_TEXT, PIPED_ITEMS = "piped-input", "piped-input.json"
# In the order in which a new run's files move in. Every run has the first.
IN_A_RUN = CONFIG, METRICS, SAMPLES, SEEN, COPIED_TEXT, PIPED_TEXT, PIPED_ITEMS, BEST, LAST
TENSORBOARD, EVENTS = "tensorboard", "events.out.tfevents.*.charrnn"

# The end of tools/web/head.html, or the producer's name as ONNX writes it.
_EXPORT = re.compile(
    rb"""'unsafe-inline'">\s*<title>charrnn</title>|\A\x08.\x12\x07charrnn""", re.S
)


def is_export(head: bytes) -> bool:
    """Whether a file that starts so is one of our pages, or an ONNX model."""
    return _EXPORT.search(head, endpos=1000) is not None
