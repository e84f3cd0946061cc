import json
import re
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import charrnn
from charrnn.model import network
from charrnn.tools.gradient import gradient_reach
from charrnn.tools.units import notable_units
from tests.helpers import CELLS, PROSE, cli, random_weights, saved
from tests.inference.test_primes import CASES

HOSTILE = "</script><!--<img src=x onerror=alert(1)>{{data}}&amp;😀\u2028"


def write(page, **fields):
    for name, value in fields.items():
        page.fill(f"#{name}", str(value))
    page.click("#write")
    expect(page.locator("#status")).to_have_text("Done.")
    return page.text_content("#output")


@pytest.mark.parametrize(("cell", "ngrams"), [("lstm", 7), ("gru", 12), ("rnn", 2), ("lstm", 0)])
def test_the_page_writes_the_same_greedy_text(visit, cell, ngrams):
    model = charrnn.load(
        saved(random_weights(cell, 3, 7, chars="abcde😀\n", scale=0.6, ngrams=ngrams))
    )
    page = visit(model.export("model.html"))
    for prime in "", "a😀", "edcba":
        expected = model.sample(prime, length=40, temperature=0)
        assert write(page, prime=prime, length=40, temperature=0) == expected


def test_seed_copy_stop_and_an_unknown_prime(visit, prose_run):
    cli("export", prose_run, "--out", "model.html")
    page = visit(Path("model.html"))
    first = write(page, seed=1)
    assert write(page, seed=2) != first == write(page, seed=1)
    page.click("#copy")
    expect(page.locator("#status")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == first

    page.fill("#length", "1000000")
    page.click("#write")
    page.click("#stop")
    assert 0 < len(page.text_content("#output")) < 1_000_000
    page.fill("#prime", "Ж")
    page.click("#write")
    expect(page.locator("#status")).to_contain_text("never saw")


@pytest.mark.parametrize(("typed", "read"), [CASES[index] for index in (1, 2, 9, 11, 12, 14, 15)])
def test_the_page_reads_a_prime_as_the_command_does(visit, typed, read):
    model = charrnn.load(saved(random_weights(chars=read, scale=1)))
    page = visit(model.export("model.html"))
    assert page.evaluate(
        "(p) => readAsTyped(p).context.map((id) => data.symbols[id])", typed
    ) == list(read)
    expected = model.sample(typed, length=20, temperature=0)
    assert write(page, prime=typed, length=20, temperature=0) == expected
    assert page.text_content("#note").startswith("The model ")


def test_inspect_reads_a_text_as_a_prime_is_read(visit):
    model = charrnn.load(saved(random_weights()))
    page = visit(model.inspect("page.html", "aBЖc"))
    first, both = model.evaluate("ab").loss, 2 * model.evaluate("abc").loss
    for place, shown in enumerate(
        [
            f"“B”, read as “b”: surprise {first:.2f} nats",
            "“Ж”: the model passes over it",
            f"“c”: surprise {both - first:.2f} nats",
        ],
        1,
    ):
        page.locator("#text span").nth(place).hover()
        assert page.text_content("#chosen") == shown
    with pytest.raises(charrnn.InputError, match="Most of the text"):
        model.inspect("page.html", "Привет")


def test_the_page_has_a_menu_of_labels(visit):
    file = saved(random_weights(scale=0.9, labels={"": 0, "b": 0, HOSTILE: 5}))
    model = charrnn.load(file)
    page = visit(model.export("model.html"))
    assert page.locator("#label option").all_text_contents() == ["any", HOSTILE, "b"]
    texts = {label: model.sample(label=label, length=40, temperature=0) for label in ("b", None)}
    assert write(page, length=40, temperature=0) == texts[None] != texts["b"]
    page.select_option("#label", label="b")
    assert write(page) == texts["b"]


def test_inspect_reads_under_a_label(visit):
    file = saved(random_weights(scale=0.9, labels={"": 0, "b": 0, HOSTILE: 5}))
    model, losses = charrnn.load(file), []
    for flags in ["--label", "B"], []:
        cli("inspect", file, *flags, "--text", "abcdef", "--out", "inside.html")
        page = visit(Path("inside.html"))
        assert ("“b”" if flags else "<img") in page.text_content("#about")
        losses.append(page.evaluate("data.predictions.slice(1).map((each) => each.loss)"))
    assert np.mean(losses[0]) == pytest.approx(model.evaluate("abcdef", label="b").loss, abs=0.002)
    assert losses[0] != losses[1]


def test_the_page_writes_items(visit, list_run):
    model = charrnn.load(list_run)
    page = visit(model.export("model.html"))
    assert len(set(write(page, count=6, seed=1).split("\n"))) == 6
    assert write(page, prime="Oa", count=1, temperature=0) == model.sample("Oa", temperature=0)


@pytest.mark.parametrize("cell", CELLS)
def test_inspect_shows_the_true_values(visit, cell):
    weights, text = random_weights(cell), "abcfedabc"
    model, state = charrnn.load(saved(weights)), network.empty_memory(weights)
    page = visit(model.inspect("page.html", text))
    for id in weights.vocabulary.encode(text[:4]):
        _, state, gates = network.read(weights, int(id), state)

    page.select_option("#layer", label="2")
    page.fill("#unit", "3")
    page.locator("#text span").nth(2).focus()
    page.keyboard.press("ArrowRight")
    shown = page.locator("#equations td:last-child").all_text_contents()
    true = [values[3] for values in (*gates[1].values(), *state.layers[1][::-1])]
    assert list(map(float, shown)) == pytest.approx(true, abs=0.02)
    surprise = 3 * model.evaluate(text[:4]).loss - 2 * model.evaluate(text[:3]).loss
    assert page.text_content("#chosen") == f"“f”: surprise {surprise:.2f} nats"

    character = page.locator("#text span").nth(5)
    character.hover()
    assert "“d”" in page.text_content("#chosen") and page.locator("#guesses tr").count() == 5
    colour = character.get_attribute("style")
    page.select_option("#quantity", "h")
    assert character.get_attribute("style") != colour
    assert page.locator("#plot polyline").count() == (2 if cell == "lstm" else 1)


def test_inspect_a_sample_of_items_on_a_phone(visit, list_run):
    cli("inspect", list_run, "--out", "page.html")
    page = visit(Path("page.html"))
    page.set_viewport_size({"width": 360, "height": 700})
    page.locator("#notable button").first.click()
    assert page.input_value("#quantity") == "c"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_hostile_text_stays_text(visit):
    name = "<img src=x onerror=alert(1)>{{data}}" if Path("/").is_absolute() else "{{data}}"
    model = charrnn.load(saved(random_weights(chars=HOSTILE), f"{name}.safetensors"))
    page = visit(model.inspect("page.html", HOSTILE))
    assert (page.text_content("#text"), page.title()) == (HOSTILE, name)
    assert write(visit(model.export("page.html")), prime=HOSTILE).startswith(HOSTILE)
    assert page.locator("img").count() == 0


def test_a_page_for_2000_characters_is_under_10_mb():
    text = PROSE.read_text()[:2000]
    model = charrnn.load(saved(random_weights(units=256, chars=text, scale=0.05)))
    page = model.inspect("page.html", text).read_text()
    assert len(page.encode()) < 10e6
    assert len(json.loads(re.search('application/json">(.*?)</script>', page)[1])["chars"]) == 2000


def test_what_cannot_make_a_page_is_refused(prose_run):
    model = charrnn.load(prose_run)
    Path("long.txt").write_text("a" * 5_000_000)
    with pytest.raises(charrnn.InputError, match="limit is 10,000"):
        model.inspect("page.html", file="long.txt")
    with pytest.raises(charrnn.InputError, match="too short"):
        model.inspect("page.html", "a")
    Path("mine.html").write_text("mine")
    for make in model.inspect, model.export:
        with pytest.raises(charrnn.InputError, match="is not charrnn's"):
            make("mine.html")
        with pytest.raises(charrnn.InputError, match="should end in"):
            make("long.txt")


def test_along_the_cell_state_the_gradient_is_multiplied_by_the_forget_gate():
    weights = random_weights(layers=1)
    w_ih, w_hh, b_ih, b_hh = weights.layer(0)
    w_hh[:] = w_ih[5:10] = b_hh[5:10] = 0
    b_ih[5:10] = np.log(0.9 / 0.1)  # every forget gate is 0.9
    along_c = np.array(gradient_reach(weights, [1, 2, 3] * 10)[0]["c"])
    assert along_c[1:] / along_c[:-1] == pytest.approx(0.9)


def test_a_unit_that_follows_quotes_is_found():
    text = 'he said "go on" and "stop" ' * 9
    values = np.random.default_rng(0).normal(size=(2, 6, len(text))).astype(np.float32)
    values[1, 4] = np.cumsum([char == '"' for char in text]) % 2
    found = [u for u in notable_units(list(text), {"h": values}) if u["title"] == "Inside quotes"]
    assert [(unit["layer"], unit["unit"]) for unit in found] == [(1, 4)]
