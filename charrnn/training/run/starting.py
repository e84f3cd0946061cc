"""A new run: read the data, choose what to start from, and work out the recipe."""

import time
from functools import partial

from charrnn.config import Settings
from charrnn.errors import InputError
from charrnn.model.init import initial_weights
from charrnn.text.corpus import load_corpus
from charrnn.text.details.redrawing import with_details_redrawn
from charrnn.text.files.source import Source
from charrnn.text.reading.reading import Reading
from charrnn.training.hardware.machine import Hardware
from charrnn.training.recipe import Recipe, base_model, resolve
from charrnn.training.recipe.calibration import measure_speed
from charrnn.training.recipe.workload import Workload
from charrnn.training.run.plan import Plan


def plan_new_run(given: Settings, piped: Source | None, hardware: Hardware) -> Plan:
    world = hardware.world
    named = world.from_leader(lambda: base_model.read_named(given))
    reading = world.each(lambda: Reading.of(given, piped))
    if named and named.vocabulary.items:
        reading = reading.as_items()
    corpus = world.each(lambda: load_corpus(reading))
    world.check_alike(corpus.fingerprint, f"The machines have different copies of {corpus.name}.")
    if given.label_rows and not corpus.labels:
        raise InputError(
            "--label-rows needs labels. Give --label or --label-by-file, or leave it out."
        )
    settings = reading.settings.updated({"val_fraction": corpus.val_fraction})
    data = Workload.of(corpus, hardware.backend.device.type)
    start = world.from_leader(lambda: base_model.choose(named, settings, corpus, data))
    if not settings.keep_details:
        corpus = with_details_redrawn(corpus, settings.seed)

    started = time.perf_counter()
    settings = resolve(start.settings, data, partial(measure_speed, corpus, hardware), start.tuning)
    recipe = Recipe.of(settings, data, hardware.cores_for(settings))
    about = recipe.architecture, corpus.vocabulary, corpus.counts, recipe.seed
    weights = partial(initial_weights, *about, start.base, corpus.labels)
    return Plan(settings, recipe, corpus, weights, started, start.why_no_base, start.fits_none)
