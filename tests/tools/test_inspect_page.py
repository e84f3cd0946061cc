import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import charrnn
from charrnn.model import network
from charrnn.tools.gradient import gradient_reach
from charrnn.tools.units import notable_units
from tests.helpers import CELLS, PROSE, TINY, cli, random_weights, saved
from tests.model.test_pointer import trusting
from tests.tools.test_writer_page import HOSTILE, enter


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


@pytest.mark.parametrize("cell", CELLS)
def test_inspect_shows_the_true_values(visit, cell):
    weights, text = random_weights(cell), "abcfedabc"
    model, state = charrnn.load(saved(weights)), network.empty_state(weights)
    page = visit(model.inspect("page.html", text))
    for id in weights.vocabulary.encode(text[:4]):
        _, state, (gates, _) = network.read(weights, int(id), state)

    page.select_option("#layer", label="2")
    enter(page, unit=3)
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


def test_inspect_shows_where_the_pointer_pointed(visit):
    page = visit(trusting().inspect("page.html", "abcdefg" + "hij" + "abcdefg"))
    page.locator("#text span").nth(15).focus()
    assert page.locator("#text .source").all_text_contents() == ["f"]
    assert "“abcdef”, 10 back" in page.text_content("#pointed")
    page.locator("#text span").nth(8).focus()
    assert not page.locator("#text .source").count()


def test_inspect_a_sample_of_items_on_a_phone(visit, list_run):
    cli("inspect", list_run, "--out", "page.html")
    page = visit(Path("page.html"))
    page.set_viewport_size({"width": 360, "height": 700})
    page.locator("#notable button").first.click()
    assert page.input_value("#quantity") == "c"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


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


@pytest.fixture
def lines(visit):
    """A page of sixty short lines, more than its box shows."""
    return visit(charrnn.load(saved(random_weights(chars="abc\n"))).inspect("p.html", "abc\n" * 60))


def chosen(page):
    return page.evaluate("spans.findIndex((span) => span.classList.contains('current'))")


def test_arrow_keys_work_at_once_and_after_pointing(lines):
    lines.keyboard.press("ArrowRight")
    assert chosen(lines) == 2
    lines.locator("#text span").nth(9).hover()
    lines.keyboard.press("ArrowRight")
    assert chosen(lines) == 10


def test_text_that_scrolls_under_a_resting_mouse_does_not_move_the_choice(lines):
    lines.locator("#text span").nth(21).hover()
    for line in range(6, 40):
        lines.keyboard.press("ArrowDown")
        lines.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        assert chosen(lines) == 4 * line + 1
    assert lines.evaluate("$('text').scrollTop") > 0


def test_a_click_holds_a_character_while_the_controls_are_used(lines):
    spans = lines.locator("#text span")
    spans.nth(9).click()
    spans.nth(1).hover()
    lines.select_option("#quantity", "f")
    lines.press("#unit", "ArrowUp")
    assert chosen(lines) == 9 and "unit 1" in lines.text_content("#which")
    lines.keyboard.press("Escape")
    spans.nth(2).hover()
    assert chosen(lines) == 2


def test_the_page_explains_itself(lines):
    assert "nat" in lines.text_content("#meaning") and "37%" in lines.text_content("#meaning")
    lines.select_option("#quantity", "f")
    assert lines.text_content("#high") == "1: keeps"
    assert lines.text_content(".y-title") == "norm of the gradient"
    assert "last character, “\\n”" in lines.text_content("#key")
    for typed, shown in ("99", "4"), ("-3", "0"):
        enter(lines, unit=typed)
        assert lines.input_value("#unit") == shown and f"unit {shown}" in lines.text_content(
            "#which"
        )
        assert lines.text_content("#range") == "Units go from 0 to 4."


@pytest.mark.parametrize("cell", ["lstm", "rnn"])
def test_two_characters_give_no_curve_and_no_correlation(visit, cell):
    page = visit(charrnn.load(saved(random_weights(cell))).inspect("page.html", "ab"))
    assert "no curve" in page.text_content("#key") and page.locator("#plot svg").count() == 0
    assert "correlation" not in page.text_content("#notable")


def test_the_colours_span_the_surprise_of_a_large_alphabet(visit):
    chars = "".join(map(chr, range(0x4E00, 0x4E00 + 3000)))
    page = visit(charrnn.load(saved(random_weights(chars=chars))).inspect("page.html", chars[:200]))
    colours = Counter(page.evaluate("spans.map((span) => span.style.backgroundColor)"))
    assert max(colours.values()) < 20


def test_on_a_phone_the_guesses_are_in_sight_with_the_text(visit, prose_run):
    page = visit(
        charrnn.load(prose_run).inspect("page.html"), viewport={"width": 360, "height": 600}
    )
    page.locator("#text span").nth(40).click()
    guesses, char = (page.locator(each).bounding_box() for each in ("#guesses", "#text .current"))
    assert char["y"] + char["height"] < guesses["y"] < 600 - guesses["height"]
    assert 0 < guesses["x"] < 360 - guesses["width"]


def test_the_encoding_that_an_error_advises_can_be_given():
    Path("old.txt").write_bytes("abé".encode("cp1252"))
    file = saved(random_weights(chars="abé"))
    for command in ["inspect", file, "--file"], ["sample", file, "--prime-file"]:
        assert "--encoding" in cli(*command, "old.txt", status=2).stderr
        done = cli(*command, "old.txt", "--encoding", "cp1252")
        assert "cannot be 'nope'" in cli(*command, "old.txt", "--encoding", "nope", status=2).stderr
    assert done.stdout.startswith("abé") and '"\\u00e9"]' in Path("inspect.html").read_text()


def test_the_plot_of_compare_has_a_curve_for_each_run(visit):
    for name, cell in ("<b>one", "lstm"), ("two", "rnn"):
        charrnn.train(PROSE, out=f"runs/{name}", cell=cell, steps=20, **TINY)
    rows = charrnn.compare(plot="runs.html")
    page = visit(Path("runs.html"), viewport={"width": 360, "height": 600})
    names = [text.strip().split(":")[0] for text in page.locator("li").all_text_contents()]
    assert names == [*(row["run"] for row in rows), "counting n-grams"]
    ends = page.evaluate(
        "[...document.querySelectorAll('polyline')].map((p) => [...p.points].at(-1).y)"
    )
    losses = [*(row["val_loss"] for row in rows), rows[0]["baseline_loss"]]
    assert np.corrcoef(ends, losses)[0, 1] < -0.999
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
