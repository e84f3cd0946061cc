"""Run charrnn beside its baselines, and print a table. Keep the machine otherwise idle."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import (
    bases,
    constraints,
    details,
    gpu,
    labels,
    lessons,
    peers,
    pointer,
    quality,
    readers,
    robustness,
    sizes,
    speed,
    writing,
)
from benchmarks.bench import Bench
from charrnn.cli.allocator import keep_freed_memory

TEXTS = ["tinyshakespeare", "warpeace", "idiot", "pride", "python"]
SECTIONS = {
    section.__name__: section
    for section in [
        *(peers.peers, peers.items, peers.defaults, quality.targets, quality.long),
        *(quality.recital, quality.budgets, quality.soap, lessons.clipping, lessons.memory),
        *(speed.step, speed.threads, speed.sampling, speed.commands, speed.features),
        *(details.details, pointer.zpaq, pointer.samples, pointer.costs),
        *(bases.languages, bases.english, bases.verse, bases.slurs, bases.choice, bases.longer),
        *(writing.names, writing.many_names, writing.rhymes, writing.mentions),
        *(labels.labels, readers.readers),
        *(constraints.constraints, constraints.backtracking, constraints.large_constraints),
        *(sizes.sizes, robustness.scale, robustness.kills),
    ]
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default all")
parser.add_argument("--corpora", type=Path, help="a folder of corpora; the catalogue's are fetched")
parser.add_argument("--seeds", type=int, default=3, help="figures are medians over these")
parser.add_argument("--baseline-seeds", type=int, default=3, help="for the peers that train")
parser.add_argument("--plot", type=Path, default="loss-against-time.svg", help="the chart to draw")
parser.add_argument("--texts", nargs="+", default=TEXTS, help="to set against the peers")
parser.add_argument("--previous", type=Path, help="a checkout of an earlier release, as a peer")
parser.add_argument("--gpu", action="store_true", help="run the GPU tests and benchmarks instead")
options = parser.parse_args()
keep_freed_memory()  # as the command does; the baselines gain as much
if unknown := set(options.sections) - SECTIONS.keys():
    parser.error(f"no such section: {', '.join(unknown)}")

with tempfile.TemporaryDirectory() as scratch:
    bench = Bench(
        Path(scratch),
        options.corpora,
        options.seeds,
        options.baseline_seeds,
        options.texts,
        options.plot,
        options.previous and options.previous.resolve(),
    )
    print("| measure | charrnn | baseline | target | met |\n| --- | --- | --- | --- | --- |")
    for section in [gpu.gpu] if options.gpu else map(SECTIONS.get, options.sections or SECTIONS):
        section(bench)
