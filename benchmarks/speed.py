"""Characters a second, and whole commands."""

import json
import subprocess
import sys
from collections import deque
from functools import cache, partial
from itertools import islice
from pathlib import Path
from shutil import which
from statistics import median

import numpy as np
import torch

import charrnn
from benchmarks import baselines
from benchmarks.bench import AVX2, BASELINE, CHARRNN, Bench, in_turns, metrics, row, run, seconds
from charrnn.cli.allocator import keep_freed_memory
from charrnn.config import parse
from charrnn.model.init import initial_weights
from charrnn.model.torch_network import Network
from charrnn.store.model_file import read_model
from charrnn.text.corpus import load_corpus
from charrnn.text.reading.reading import Reading
from charrnn.training.hardware.backend import Backend, choose_backend
from charrnn.training.hardware.distributed import World
from charrnn.training.hardware.machine import Hardware
from charrnn.training.hardware.threads import start_workers
from charrnn.training.recipe import Recipe, resolve
from charrnn.training.recipe.workload import Workload
from charrnn.training.step import Trainer


def step_speeds(cell: str, units: int, device: str = "cpu", rows: int = 64, width: int = 32):
    """Ours and stock's, on the same batch. Stock's gains from how we set up the allocator."""
    keep_freed_memory()
    sizes = {"hidden_size": units, "embedding_size": 64, "batch_size": rows, "seq_len": width}
    settings = parse(
        {"data": "python", "cell": cell, "device": device, "ngrams": 0, "pointer": 0, **sizes}
    )
    corpus, backend = load_corpus(Reading.of(settings)), choose_backend(settings)
    data = Workload.of(corpus, backend.device.type)
    recipe = Recipe.of(resolve(settings, data, None), data, backend.cores)
    weights = initial_weights(recipe.architecture, corpus.vocabulary, corpus.counts, 0)

    def ours() -> float:
        with backend.in_use(), start_workers(backend.threads) as workers:
            trainer = Trainer(weights, recipe, corpus, Hardware(backend, workers, World()))
            batches = enumerate(trainer.batches.starting_at(0), start=21)
            return _speed((trainer.step(b, n, 0.003) for n, b in batches), backend, rows * width)

    torch.set_flush_denormal(True)
    stock = baselines.Stock(len(corpus.vocabulary), units, cell).to(backend.device)
    steps = baselines.training_steps(stock, backend.ids(corpus.train.ids), rows, width)
    return in_turns(ours, partial(_speed, steps, backend, rows * width), rounds=3)


def _speed(steps, backend: Backend, step_chars: int) -> float:
    """Forty steps hold all the optimiser's periodic work."""
    next(steps), backend.wait()
    return 40 * step_chars / seconds(lambda: (deque(islice(steps, 40), 0), backend.wait()))


def step(bench: Bench) -> None:
    native = choose_backend(parse({"device": "cpu"})).precision == "bf16"
    cases = [(cell, "AVX2", 1) for cell in ("lstm", "gru", "rnn")]
    cases += [("lstm", "bf16", 2), ("gru", "bf16", 1), ("rnn", "bf16", 1)] * native
    for cell, mode, target in cases:
        code = f"from benchmarks.speed import step_speeds; print(step_speeds({cell!r}, 256))"
        printed, _ = run(sys.executable, "-c", code, env=AVX2 if mode == "AVX2" else None)
        compare(f"training step, {cell} 2×256, {mode}", *json.loads(printed), target)


def compare(measure: str, ours: float, theirs: float, target: float) -> None:
    result = f"{ours / theirs:.2f}× ({ours:,.0f} chars/s)"
    row(measure, result, f"{theirs:,.0f} chars/s", f"{target}×", ours >= target * theirs)


def threads(bench: Bench) -> None:
    """The textbook model's steps through the command, which the earlier release has too."""
    data = bench.corpus("tinyshakespeare")

    def speed(units, lanes, *flags, busy=False, previous=False) -> float:
        steps = 10 * max(2, round(5e9 / (lanes * 32 + 200) / (12 * units**2 + 70_000)))
        sizes = "--hidden-size", units, "--batch-size", lanes, "--seq-len", 32, "--steps", steps
        plain = ["--smoothing", 0] if previous else ["--ngrams", 0, "--pointer", 0]
        with subprocess.Popen([sys.executable, "-c", f"while {busy}: pass"]) as rival:
            try:
                out = bench.train(
                    data, *sizes, *plain, "--val-fraction", 0, *flags, previous=previous
                )
            finally:
                rival.kill()
        return median(line["chars_per_second"] for line in metrics(out["run"])[1:])

    usual, turns = partial(speed, 128, 64), partial(in_turns, rounds=bench.seeds)
    one, two, busy, busy_two = turns(
        partial(usual, "--threads", 1),
        partial(usual, "--threads", 2),
        partial(usual, busy=True),
        partial(usual, "--threads", 2, busy=True),
    )
    compare("2×128, 64 lanes: two threads against one", two, one, 1.4)
    compare("one core busy, against idle", busy, two, 0.45)
    compare("the same with `--threads 2`", busy_two, two, 0.45)
    shapes = [(32, 8), (32, 64), (64, 16), (64, 64), (128, 16), (128, 64), (256, 64), (512, 64)]
    for shape in shapes if bench.previous else []:
        speeds = turns(partial(speed, *shape), partial(speed, *shape, previous=True))
        compare("2×{}, {} lanes, against the earlier release".format(*shape), *speeds, 1)


@cache
def _trained(data: str, out: Path, **settings) -> Path:
    return charrnn.train(data, out=out, device="cpu", quiet=True, **settings).path


def _prose_model(bench: Bench, units: int, **settings: int) -> Path:
    out = bench.scratch / "-".join(["prose", str(units), *settings])
    return _trained(bench.corpus("tinyshakespeare"), out, hidden_size=units, steps=300, **settings)


def _names_model(bench: Bench) -> Path:
    return _trained(bench.corpus("names"), bench.scratch / "names", lines=True, steps=600)


def sampling(bench: Bench) -> None:
    for units in 128, 256:
        model = charrnn.load(_prose_model(bench, units))
        stock, onnx = baselines.Stock(65, units), model.export(bench.scratch / "model.onnx")

        def ours(model=model) -> float:
            return 4000 / seconds(lambda: model.sample(length=4000))

        measures = [partial(_torch_loop, stock, threads) for threads in (1, 2)]
        measures += [partial(_onnx_loop, onnx, units, threads) for threads in (1, 2)]
        speed, *theirs = in_turns(ours, *measures)
        compare(f"sampling, 2×{units}, against a PyTorch loop", speed, max(theirs[:2]), 10)
        if bench.previous:
            old = bench.train(
                bench.corpus("tinyshakespeare"), "--hidden-size", units, "--steps", 9, previous=True
            )
            speeds = in_turns(
                partial(_sampling_speed, model.path, {}),
                partial(_sampling_speed, old["run"], bench.release(previous=True)),
            )
            compare(f"sampling, 2×{units}, against the earlier release", *speeds, 0.9)
        compare(f"sampling, 2×{units}, against ONNX Runtime", speed, max(theirs[2:]), 2)

        # ONNX has no good way to search a text, so the pointer flatters us.
        bare = charrnn.load(_prose_model(bench, units, pointer=0))
        loops = [partial(_onnx_loop, bare.export(onnx), units, threads) for threads in (1, 2)]
        speed, *theirs = in_turns(partial(ours, bare), *loops)
        compare("the same with `--pointer 0`", speed, max(theirs), 2)


def _sampling_speed(folder: object, env: dict[str, str]) -> float:
    code = (
        "import charrnn, sys, timeit; model = charrnn.load(sys.argv[1]);"
        "print(2000 / min(timeit.repeat(lambda: model.sample(length=2000), number=1)))"
    )
    return float(run(sys.executable, "-P", "-c", code, folder, env=env)[0])


def _torch_loop(network: baselines.Stock, threads: int) -> float:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    took = seconds(lambda: baselines.sample(network, 500))
    torch.set_num_threads(before)
    return 500 / took


def _onnx_loop(file: Path, units: int, threads: int) -> float:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session, rng = onnxruntime.InferenceSession(file, options), np.random.default_rng(0)

    def write() -> None:
        zeros = np.zeros((session.get_inputs()[1].shape[0], 1, units), np.float32)
        names = [each.name for each in session.get_inputs()[1:]]
        id, state = 1, [zeros, zeros, np.zeros((0, 1), np.int64)][: len(names)]
        for _ in range(2000):
            inputs = dict(zip(names, state, strict=True), ids=np.array([[id]]))
            logits, *state = session.run(None, inputs)
            cumulative = np.exp((logits[0, 0] - logits.max()) / 0.8).cumsum()
            id = cumulative.searchsorted(rng.random() * cumulative[-1] * 0.9999)

    return 2000 / seconds(write)


def _wall(*command: object):
    return lambda: run(*command)[1]


def commands(bench: Bench) -> None:
    text, file = (
        Path(bench.corpus("tinyshakespeare")).read_text()[:1_000_000],
        bench.scratch / "1mb",
    )
    file.write_text(text)
    for units in 128, 256:
        model, stock = _prose_model(bench, units), bench.scratch / "stock.pt"
        chars = charrnn.load(model).info.vocab
        weights = baselines.Stock(len(chars), units).state_dict()
        torch.save({"chars": chars, "units": units, "weights": weights}, stock)

        scripts = [_wall(*BASELINE, "sample", stock, 2000, threads) for threads in (1, 2)]
        ours, *theirs = in_turns(
            _wall(*CHARRNN, "sample", model, "--length", 2000), *scripts, rounds=3
        )
        _compare_times(f"`sample`, 2,000 characters, 2×{units}", ours, min(theirs), 5)
        stock_pass = _wall(*BASELINE, "score", stock, file, torch.get_num_threads())
        times = in_turns(_wall(*CHARRNN, "eval", model, file), stock_pass, rounds=3)
        _compare_times(f"`eval`, 1 MB, 2×{units}", *times, 1)

    model = _prose_model(bench, 128)
    gap = abs(charrnn.load(model).evaluate(text).loss - _unbroken_loss(model, text))
    row("`eval`, 1 MB, against one unbroken pass", f"{gap:.6f} apart", "", "0.001", gap <= 0.001)
    (took,) = in_turns(_wall(*CHARRNN, "sample", _names_model(bench), "-n", 10_000), rounds=3)
    row("`sample`, 10,000 names", f"{took:.2f} s", "", "2 s", took <= 2)


def _compare_times(measure: str, ours: float, theirs: float, target: float) -> None:
    result = f"{theirs / ours:.2f}× ({ours:.2f} s)"
    row(measure, result, f"{theirs:.2f} s", f"{target}×", theirs >= target * ours)


@torch.no_grad()
def _unbroken_loss(folder: Path, text: str) -> float:
    weights, _ = read_model(folder / "best.safetensors")
    ids = torch.tensor(weights.vocabulary.encode(text).astype(np.int64))
    network, total, state = Network(weights), 0.0, None
    for inputs, targets in zip(ids[:-1].split(4096), ids[1:].split(4096), strict=True):
        log_probs, state = network.predict(inputs[None], state)
        total += torch.nn.functional.nll_loss(log_probs[0], targets, reduction="sum").item()
    return total / (len(ids) - 1)


def features(bench: Bench) -> None:
    """Whole commands with no baseline."""
    prose, names, page = _prose_model(bench, 256), _names_model(bench), bench.scratch / "page.html"
    text = Path(bench.corpus("tinyshakespeare")).read_text()
    (bench.scratch / "prime").write_text(text[:20_000])
    cases = {
        "`info`": (None, "info", prose),
        "`sample --prime ROMEO:`": (0.5, "sample", prose, "--prime", "ROMEO:"),
        "`sample --prime-file`, 20 KB": (
            None,
            "sample",
            prose,
            "--prime-file",
            bench.scratch / "prime",
        ),
        "`sample`, 100 texts": (None, "sample", prose, "-n", 100),
        "`sample --pattern`, 1,000 new names": (
            *(None, "sample", names, "-n", 1000, "--pattern", "ma.{3,5}", "--new-only"),
        ),
        "`eval --each`, 32,033 names": (None, "eval", names, bench.corpus("names"), "--each"),
        "`export` to ONNX": (None, "export", prose, "--out", bench.scratch / "model.onnx"),
        "`inspect`, 2,000 characters": (5, "inspect", prose, "--text", text[:2000], "--out", page),
    }
    if tang := bench.corpus("tang"):
        poems = _trained(tang, bench.scratch / "poems", field="paragraphs", steps=150)
        quatrain = r"(\p{Han}{5}，\p{Han}{5}。\n?){2}"
        cases["20 quatrains by `--pattern`"] = 2, "sample", poems, "-n", 20, "--pattern", quatrain
    for measure, (limit, *command) in cases.items():
        (took,) = in_turns(_wall(*CHARRNN, *command), rounds=3)
        row(measure, f"{took:.2f} s", "", f"{limit} s" if limit else "", limit and took <= limit)
    size = page.stat().st_size / 1e6
    row("that `inspect` page", f"{size:.1f} MB", "", "10 MB", size <= 10)
    for browser in "chromium", "firefox":
        speed = _page_speed(charrnn.load(prose).export(page), browser)
        measure = f"the exported page, 2×256, {browser}"
        row(measure, f"{speed:,.0f} chars/s", "", "1,000", speed >= 1000)


def _page_speed(file: Path, browser: str) -> float:
    from playwright.sync_api import sync_playwright

    program = which(browser) or which(f"{browser}-esr")
    channel = "moz-firefox" if browser == "firefox" else None
    with sync_playwright() as playwright:
        page = (
            getattr(playwright, browser).launch(executable_path=program, channel=channel).new_page()
        )
        page.goto(file.as_uri())
        page.get_by_text("Done.", exact=True).wait_for()
        page.evaluate("$('length').value = 5000")
        done = page.locator("#stop:disabled")
        (took,) = in_turns(
            partial(seconds, lambda: (page.click("#write"), done.wait_for())), rounds=3
        )
        return 5000 / took
