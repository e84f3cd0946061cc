import json
import subprocess
import sys
from contextlib import suppress
from urllib.request import ProxyHandler, build_opener

import charrnn
from tests.helpers import TINY, metrics, wait_for
from tests.training.test_distributed import free_port


def test_the_real_server_shows_the_curves_and_the_samples_as_text():
    run = charrnn.train(text="# <b>*a*</b>\n" * 50, steps=100, out="runs/r", **TINY)
    port = free_port()

    def fetch(path):
        with suppress(OSError):
            address = f"http://127.0.0.1:{port}/data/plugin/{path}"
            return json.load(build_opener(ProxyHandler({})).open(address))

    def shows_every_step_once():
        points = fetch(f"scalars/scalars?{where}chars_per_second") or []
        return [step for _, step, _ in points] == [line["step"] for line in metrics(run)]

    flags = f"--logdir runs --host 127.0.0.1 --port {port} --load_fast false --reload_interval 1"
    where = "run=r/tensorboard&tag="
    with subprocess.Popen([sys.executable, "-m", "tensorboard.main", *flags.split()]) as server:
        try:
            wait_for(shows_every_step_once)
            charrnn.train(out=run, resume=True, steps=150)
            wait_for(shows_every_step_once, seconds=30)
            tags = fetch("scalars/tags")["r/tensorboard"]
            shown = fetch(f"text/text?{where}sample")[-1]["text"]
        finally:
            server.terminate()
    expected = {"loss/train", "loss/val", "accuracy/val", "lr", "grad_norm", "chars_per_second"}
    assert tags.keys() == expected
    assert "# &lt;b&gt;*a*&lt;/b&gt;" in shown
