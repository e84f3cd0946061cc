from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import charrnn
from charrnn.inference.sampling import echo
from charrnn.model.network import log_softmax
from tests.helpers import cli, memoryless, random_weights, saved
from tests.inference.test_lists import odd_share, speller_of
from tests.inference.test_primes import CASES, EMOJI
from tests.model.test_pointer import noise, trusting

HOSTILE = "</script><!--<img src=x onerror=alert(1)>{{data}}&amp;😀\u2028"


def enter(page, **fields):
    """Numbers are typed key by key, since Playwright cannot fill their boxes in Firefox."""
    for name, value in fields.items():
        box = page.locator(f"#{name}")
        if box.get_attribute("type") != "number":
            box.fill(str(value))
            continue
        box.press("ControlOrMeta+a")
        box.press("Backspace")
        box.press_sequentially(str(value))


def write(page, **fields):
    enter(page, **fields)
    page.click("#write")
    expect(page.locator("#status")).to_have_text("Done.")
    return page.text_content("#output")


@pytest.mark.parametrize(
    ("cell", "ngrams", "pointer"), [("lstm", 7, 99), ("gru", 12, 0), ("rnn", 2, 9), ("lstm", 0, 0)]
)
def test_the_page_writes_the_same_greedy_text(visit, cell, ngrams, pointer):
    model = charrnn.load(
        saved(
            random_weights(cell, 3, 7, chars="abcde😀\n", scale=0.6, ngrams=ngrams, pointer=pointer)
        )
    )
    page = visit(model.export("model.html"))
    for prime in "", "a😀", "edcba":
        expected = model.sample(prime, length=40, temperature=0)
        assert write(page, prime=prime, length=40, temperature=0) == expected


def test_the_page_points_and_damps_an_echo_as_the_command_does(visit):
    model, prime = trusting(), noise(40) + noise(40)[:20] + noise(9, seed=1) + noise(40)[:25]
    page = visit(model.export("model.html"))
    theirs = page.evaluate(
        """(prime) => {
            const state = emptyState();
            const logits = [...prime].map((char) => step(ids.get(char), state)).at(-1);
            dampEcho(logits, state, 0.5);
            return [...logits];
        }""",
        prime,
    )
    damped = echo.damped(model._language_model, 0.5)
    ours, _ = damped.read(damped.context(prime))
    np.testing.assert_allclose(log_softmax(np.array(theirs)), log_softmax(ours), atol=1e-3)


def test_seed_copy_and_stop(visit, prose_run):
    cli("export", prose_run, "--out", "model.html")
    page = visit(Path("model.html"))
    first = write(page, seed=1)
    assert write(page, seed=2) != first == write(page, seed=1)
    page.click("#copy")
    expect(page.locator("#status")).to_have_text("Copied.")
    page.fill("#prime", "")
    page.press("#prime", "ControlOrMeta+v")
    assert page.input_value("#prime") == first
    page.fill("#prime", "")

    enter(page, length=1_000_000)
    page.click("#write")
    page.click("#stop")
    assert 0 < len(page.text_content("#output")) < 1_000_000


@pytest.mark.parametrize(
    ("typed", "read"), [CASES[index] for index in (1, 2, 9, 11, 12, 13, 14, -2, -1)]
)
def test_the_page_reads_a_prime_as_the_command_does(visit, typed, read):
    model = charrnn.load(saved(random_weights(chars=read, scale=1)))
    page = visit(model.export("model.html"))
    assert page.evaluate(
        "(p) => readAsTyped(p).context.map((id) => data.symbols[id])", typed
    ) == list(read)
    expected = model.sample(typed, length=20, temperature=0)
    assert write(page, prime=typed, length=20, temperature=0) == expected
    assert page.text_content("#note").startswith("The model ")


def test_the_page_has_a_menu_of_labels(visit):
    file = saved(random_weights(scale=0.9, labels={"": 0, "b": 0, HOSTILE: 5}))
    model = charrnn.load(file)
    page = visit(model.export("model.html"))
    options = page.locator("#labels option").all_text_contents()
    assert options == [f"{HOSTILE}: 5 characters", "b: 0 characters"]
    texts = {label: model.sample(label=label, length=40, temperature=0) for label in ("b", None)}
    assert write(page, length=40, temperature=0) == texts[None] != texts["b"]
    assert HOSTILE in page.text_content("#note")
    assert write(page, label="B") == texts["b"] and page.text_content("#note") == ""
    enter(page, label="c")
    page.click("#write")
    expect(page.locator("#status")).to_contain_text("no label “c”")


def test_on_a_phone_items_stand_apart_with_their_labels_and_nothing_overflows(visit):
    weights = random_weights(chars="ab ", items=True, labels={"": 0, "a long name " * 15: 5})
    page = visit(charrnn.load(saved(weights)).export("model.html"))
    page.set_viewport_size({"width": 360, "height": 700})
    assert len(write(page, prime="ab " * 30, count=3).split("\n")) == 3
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    first, second, _ = (each.bounding_box() for each in page.locator(".item").all())
    assert second["y"] > first["y"] + first["height"]
    assert "a long name" in page.locator(".item").first.get_attribute("data-label")


def test_after_back_the_page_shows_the_temperature_that_it_uses(visit, browser, prose_run):
    if browser.browser_type.name == "firefox":
        pytest.skip("Playwright waits in vain for a page that Firefox takes from its cache")
    page = visit(charrnn.load(prose_run).export("model.html"))
    write(page, temperature=1.5, length=9, seed=3)
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#status")).to_have_text("Done.")
    assert page.text_content("#heat") == page.input_value("#temperature")
    assert page.is_visible("#drawn") != bool(page.input_value("#seed"))


def test_a_loop_at_temperature_0_is_tried_once_and_named(visit):
    weights = random_weights(items=True)
    weights.arrays["head.bias"][1] -= 99
    page = visit(charrnn.load(saved(weights)).export("model.html"))
    expect(page.locator("#status")).to_contain_text("No item ended")
    page.evaluate(
        "() => { const real = step; window.steps = 0; step = (...a) => (steps++, real(...a)); }"
    )
    enter(page, temperature=0, length=100)
    page.click("#write")
    expect(page.locator("#status")).to_contain_text("higher temperature")
    assert page.evaluate("steps") < 110


def test_the_page_keeps_to_a_lists_spelling_and_gives_nothing_offensive(visit, list_run):
    page = visit(charrnn.load(list_run).export("names.html"))
    assert odd_share(write(page, count=60, seed=1).split("\n")) < 0.05
    page.uncheck("#spelling")
    assert odd_share(write(page).split("\n")) > 0.3
    for own, has_it in ({}, False), ({"fag": "word"}, True):
        page = visit(charrnn.load(saved(speller_of("fag", own))).export("model.html"))
        assert ("fag" in write(page, count=150, seed=1)) == has_it
    assert write(visit(charrnn.load(saved(speller_of("fag"))).export("model.html")), prime="Fag")


def test_the_writer_and_the_page_take_turns(visit):
    page = visit(charrnn.load(memoryless({"A": 5, "B": 5, " ": 4, ".": 2})).export("model.html"))

    def after(button):
        page.click(button)
        expect(page.locator("#status")).not_to_have_text("Writing…")
        return page.text_content("#output")

    start = write(page, length=20)
    assert page.is_disabled("#undo")
    page.click("#output")
    page.keyboard.press("ControlOrMeta+End")
    page.keyboard.type(" BA")
    typed = page.text_content("#output")
    assert typed.replace(" BA", "", 1) != typed and len(typed) == len(start) + 3
    first, second, third = after("#go-on"), after("#again"), after("#go-on")
    assert first != second and first.startswith(typed) and second.startswith(typed)
    assert third.startswith(second) and {first[-1], second[-1], third[-1]} == {"."}
    assert len(third) >= len(second) + 15
    assert after("#write") != third
    assert [after("#undo") for _ in range(3)] == [third, second, typed]
    after("#go-on")
    page.click("#output")
    page.keyboard.type("ABBA ABBA")
    assert page.is_disabled("#again") and after("#undo") == typed
    assert "ABBA ABBA" in after("#redo")


def test_the_page_writes_items(visit, list_run):
    model = charrnn.load(list_run)
    page = visit(model.export("model.html"))
    assert len(set(write(page, count=6, seed=1).split("\n"))) == 6
    assert write(page, prime="Oa", count=1, temperature=0) == model.sample("Oa", temperature=0)


def test_hostile_text_stays_text(visit):
    name = "<img src=x onerror=alert(1)>{{data}}" if Path("/").is_absolute() else "{{data}}"
    model = charrnn.load(saved(random_weights(chars=HOSTILE), f"{name}.safetensors"))
    page = visit(model.inspect("page.html", HOSTILE))
    assert (page.text_content("#text"), page.title()) == (HOSTILE, name)
    assert write(visit(model.export("page.html")), prime=HOSTILE).startswith(HOSTILE)
    assert page.locator("img").count() == 0


def test_a_seed_left_at_any_is_shown_and_can_be_kept(visit, prose_run):
    page = visit(charrnn.load(prose_run).export("model.html"))
    first = write(page)
    seed = page.text_content("#drawn")
    assert page.is_visible("#drawn") and write(page) != first
    assert write(page, seed=seed) == first and page.is_hidden("#drawn")
    latest = write(page, seed="")
    page.click("#keep")
    assert write(page) == latest


def test_an_error_looks_like_one_and_leaves_nothing_to_copy(visit, list_run):
    page = visit(charrnn.load(list_run).export("model.html"))

    def style(id, name):
        return page.evaluate(f"getComputedStyle($('{id}')).{name}")

    for fields, message in ({"prime": "Ж"}, "never saw"), ({"length": 1}, "No item ended"):
        write(page, prime="", length=30, temperature=0)
        assert page.is_enabled("#copy") and style("stop", "opacity") < style("copy", "opacity")
        usual = style("status", "color")
        enter(page, **fields)
        page.click("#write")
        expect(page.locator("#status")).to_contain_text(message)
        assert style("status", "color") != usual
        assert page.text_content("#output") == "" and page.is_disabled("#copy")
    assert page.text_content("#measure") == "Length limit"
    assert page.evaluate("$('prime').autocapitalize") == "none"


def test_with_scripts_off_each_page_says_so(browser, prose_run):
    model = charrnn.load(prose_run)
    for file in model.export("model.html"), model.inspect("inside.html", "The keeper"):
        Path("frame.html").write_text(
            f'<iframe sandbox src="{file}" width=600 height=400></iframe>'
        )
        page = browser.new_page()
        page.goto(Path("frame.html").resolve().as_uri())
        shown = page.frame_locator("iframe")
        expect(shown.locator("noscript p")).to_contain_text("needs JavaScript")
        expect(shown.locator("noscript p")).to_be_visible()
        expect(shown.locator("main")).to_be_hidden()
        page.close()


def test_the_page_tidies_an_items_prime_and_counts_an_emoji_once(visit):
    for chars in "abc", "ab ":
        weights = random_weights(chars=chars, items=True, scale=1)
        weights.arrays["head.bias"][1] += 99  # so that an item ends as soon as it may
        model = charrnn.load(saved(weights))
        page = visit(model.export("model.html"))
        for prime in "ab ", " a\nb\n", f"ab{EMOJI[0]}{EMOJI[3]}":
            expected = model.sample(prime, temperature=0)
            assert write(page, prime=prime, count=1, temperature=0) == expected
