"""The bundled models, and `--init-from auto`."""

import random
import shutil
import string
from pathlib import Path

import pytest
import yaml

import charrnn
from charrnn import resources
from charrnn.options import flag
from tests.helpers import (
    PARAGRAPHS,
    PROSE,
    TINY,
    cli,
    random_weights,
    same_weights,
    saved,
    weights_of,
    wide_text,
)

STORY = PROSE.read_text("utf-8")
IN_CYRILLIC = STORY.lower().translate(
    str.maketrans(string.ascii_lowercase, "абцдефгхийклмнопярстужвьыз")
)
SCRIPTS = "风来时为云无见东马长门", "風來時爲雲無見東馬長門"
DNA = "".join(random.Random(0).choices("ACGT", k=5000))


def start_of(text=STORY, **settings):
    return charrnn.train(text=text, dry_run=True, quiet=True, **settings).init_from


@pytest.mark.parametrize("name", resources.MODELS)
def test_each_language_gets_its_own_base_which_is_small_and_knows_it(name):
    has_spaces, text = " " in PARAGRAPHS[name], PARAGRAPHS[name]
    megabytes = 10 if name == "english" else 5 if has_spaces else 9
    assert resources.MODELS[name].stat().st_size <= 1e6 * megabytes
    assert start_of(text) == name
    assert charrnn.load(name).evaluate(text).loss < (1.4 if has_spaces else 4.6)


def test_only_the_chosen_base_is_opened(monkeypatch):
    for name in resources.MODELS.keys() - {"german"}:
        shutil.copy(resources.DATA / f"{name}.profile", ".")
        monkeypatch.setitem(resources.MODELS, name, Path(f"{name}.safetensors"))
    assert start_of(PARAGRAPHS["german"]) == "german"


def test_chinese_goes_on_in_the_script_that_it_is_given():
    model = charrnn.load("chinese")
    for prime, own, other in (
        ("床前明月光，疑是地上霜。举头望", *SCRIPTS),
        ("舉頭望明月，低頭思故鄉。\n", *SCRIPTS[::-1]),
    ):
        written = "".join(each.text for each in model.samples(prime, 30, length=40, seed=0))
        assert sum(map(written.count, own)) > 5 * sum(map(written.count, other))


def test_a_base_in_one_chinese_script_serves_a_text_in_the_other():
    base = random_weights(chars="學習山")
    run = charrnn.train(text="学习山水" * 40, init_from=saved(base), steps=1, lr=1e-9, quiet=True)
    tuned = weights_of(run)
    rows = [
        each.arrays["head.weight"][each.vocabulary.encode(chars)]
        for each, chars in [(base, "學習山"), (tuned, "学习山")]
    ]
    assert rows[0] == pytest.approx(rows[1], abs=1e-5)


def test_a_short_text_that_no_base_fits_is_told_how_to_make_one(capsys):
    greek = IN_CYRILLIC.translate({0x430 + n: 0x3B1 + n % 24 for n in range(32)})
    for settings, is_told in ({"text": greek}, True), ({"text": STORY, "cell": "gru"}, False):
        charrnn.train(**settings, dry_run=True)
        assert ("--init-from runs/base" in capsys.readouterr().err) == is_told


def test_english_writes_at_once_and_knows_what_people_type():
    Path("english").mkdir()  # a folder of texts does not hide it
    assert len(cli("sample", "english", "--length", 50).stdout) == 51
    model = charrnn.load("english")
    assert set(string.printable[:95] + "\t\n“”‘’—–…é") <= set(model.info.vocab)
    speech = '"I don\'t know," she said -- and then, "we\'ll see about that in the morning."\n' * 2
    curly = "“I don’t know,” she said—and then, “we’ll see about that in the morning.”\n" * 2
    titles = "How to Build a Better House\nWhy the Government Should Not Raise Taxes\n"
    for text in STORY, speech, curly, titles, titles.lower():
        assert model.evaluate(text).loss < 1.7


def test_english_starts_from_it_and_ends_far_better():
    summary = cli("train", PROSE, "--out", "tuned").stderr
    assert "English model; --init-from none" in summary
    assert yaml.safe_load(Path("tuned/config.yaml").read_text())["init_from"] == "english"
    assert weights_of("tuned", "best").settings["init_from"] == "english"
    scratch = charrnn.train(PROSE, init_from="none", quiet=True)
    tuned = charrnn.load("tuned")
    assert tuned.info.val_loss < scratch.val_loss - 0.5
    assert tuned.info.vocab == sorted(set(STORY))


def test_it_serves_items():
    titles = [" ".join(line.split()[:6]).title() for line in STORY.split("\n") if len(line) > 40]
    run = charrnn.train(items=titles, quiet=True)
    assert run.settings.init_from == "english"
    samples = [sample.text for sample in charrnn.load(run).samples(count=40, seed=0)]
    assert sum(text[0].isupper() and len(text) < 90 for text in samples) > 30


@pytest.mark.parametrize("text", [IN_CYRILLIC, DNA, wide_text(300)], ids=["Cyrillic", "DNA", "Han"])
def test_other_scripts_get_the_very_model_that_they_would_from_scratch(text):
    auto, none = (
        charrnn.train(text=text, steps=3, quiet=True, init_from=s) for s in (None, "none")
    )
    assert auto.settings.init_from == "none"
    assert same_weights(weights_of(auto.path), weights_of(none.path))


@pytest.mark.parametrize(
    "flags", [{"cell": "gru"}, {"hidden_size": 64}, {"ngrams": 0}, {"layers": 3}], ids=str
)
def test_another_shape_rules_it_out_and_the_summary_says_so(flags, capsys):
    assert charrnn.train(PROSE, dry_run=True, **flags).init_from == "none"
    ((name, value),) = flags.items()
    assert f"random weights, as {flag(name)} is {value}, but" in capsys.readouterr().err


@pytest.mark.parametrize("text", [STORY, IN_CYRILLIC], ids=["English", "Cyrillic"])
def test_typing_any_one_setting_as_it_would_have_been_changes_nothing(text):
    usual = charrnn.train(text=text, dry_run=True, quiet=True).model_dump()
    for name in usual.keys() - {"data", "steps", "val_fraction"}:
        typed = charrnn.train(text=text, dry_run=True, quiet=True, **{name: usual[name]})
        assert typed.model_dump() == usual, name


def test_zero_is_a_value_like_any_other():
    zeros = dict.fromkeys(["ngram_lr", "dropout", "weight_decay", "clip", "val_fraction"], 0)
    run = charrnn.train(PROSE, steps=20, **zeros, **TINY)
    assert zeros.items() <= run.settings.model_dump().items()
    assert not weights_of(run).table.values().any()
    Path("bare.yaml").write_text(charrnn.train(PROSE, ngrams=0, dry_run=True).to_yaml())
    with_table = charrnn.train(config="bare.yaml", ngrams=5, dry_run=True)
    assert with_table.ngram_lr > 0 and with_table.ngram_rows > 0


@pytest.mark.parametrize("flags", [{"lines": True}, {"val_fraction": 0}], ids=str)
def test_repeats_do_not_count_against_it(flags):
    lines = [line for line in STORY.split("\n") if len(line) > 40][:30] * 12
    assert start_of("\n".join(random.Random(0).sample(lines, len(lines))), **flags) == "english"


def test_the_choice_follows_the_budget_and_not_the_seed():
    assert {start_of(seed=seed, time=1) for seed in range(2)} == {"english"}
    assert start_of(time=0.001) == "none"


def test_a_config_from_a_dry_run_repeats_the_choice_unless_a_flag_changes_the_shape():
    Path("mine.yaml").write_text(charrnn.train(PROSE, dry_run=True).to_yaml())
    starts = [
        charrnn.train(config="mine.yaml", dry_run=True, **flags).init_from
        for flags in ({}, {"cell": "lstm"}, {"cell": "gru"})
    ]
    assert starts == ["english", "english", "none"]
    rates = [charrnn.train(config="mine.yaml", dry_run=True, cell=c).lr for c in ("lstm", "gru")]
    assert rates[1] > 2 * rates[0]
    with pytest.raises(charrnn.InputError, match="--init-from none"):
        charrnn.train(PROSE, init_from="english", cell="gru")


def test_a_local_model_wins_only_when_it_is_named():
    charrnn.train(PROSE, out="english", steps=1, **TINY)
    assert charrnn.load("english").info.hidden_size == 16
    assert charrnn.train(PROSE, init_from="english", dry_run=True).hidden_size == 16
    assert charrnn.train(PROSE, out="english", overwrite=True, steps=1).settings.hidden_size > 16


def test_a_run_resumes_exactly_after_the_base_is_replaced(monkeypatch):
    copy = Path(shutil.copy(resources.MODELS["english"], "."))
    shutil.copy(resources.DATA / "english.profile", ".")
    monkeypatch.setitem(resources.MODELS, "english", copy)
    whole = charrnn.train(PROSE, epochs=2, quiet=True)

    def stop(progress):
        if progress.step >= 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        charrnn.train(PROSE, epochs=2, out="cut", save_every=15, progress=stop, quiet=True)
    saved(random_weights(), "english.safetensors")
    charrnn.train(PROSE, out="cut", resume=True, init_from="auto", quiet=True)
    assert same_weights(weights_of(whole.path), weights_of("cut"))


def test_many_passes_do_no_harm():
    few, many = (charrnn.train(text=STORY[:2500], epochs=n, quiet=True) for n in (3, 24))
    assert many.settings.lr < few.settings.lr / 3
    assert many.val_loss < few.val_loss + 0.01
