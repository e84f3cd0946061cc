import pytest

import charrnn
from tests.helpers import LIST, PROSE, cli


def test_fine_tuning_keeps_what_was_learnt_but_only_the_characters_of_the_text(prose_run):
    base, text = charrnn.load(prose_run), "!Ж" + PROSE.read_text().replace("x", "")
    run = charrnn.train(text=text, init_from=prose_run, steps=1, lr=1e-9, quiet=True)
    tuned = charrnn.load(run)
    assert tuned.info.vocab == sorted(set(text)) and "x" in base.info.vocab
    probe = "the keeper was sent"
    assert tuned.evaluate(probe).loss == pytest.approx(base.evaluate(probe).loss, abs=0.02)
    starts = {"init_from": prose_run}, {"hidden_size": 32}
    rates = [charrnn.train(PROSE, dry_run=True, **start).lr for start in starts]
    assert rates[0] < rates[1]
    with pytest.raises(charrnn.InputError, match="--hidden-size is 7"):
        charrnn.train(PROSE, init_from=prose_run, hidden_size=7)


def test_a_list_tuned_from_prose_writes_one_item_a_line(prose_run):
    run = charrnn.train(LIST, lines=True, init_from=prose_run, steps=60, quiet=True)
    assert charrnn.load(run).info.items and run.val_loss < 2.9
    assert "\n" not in charrnn.load(run).info.vocab
    assert len(cli("sample", run.path, "-n", 300, "-t", 2).stdout.splitlines()) == 300


def test_a_model_of_items_stays_one_unless_told_otherwise(list_run):
    run = charrnn.train(LIST, init_from=list_run, steps=2, quiet=True)
    assert charrnn.load(run).info.items and run.settings.lines
    assert charrnn.train(resume=True, steps=3).steps == 3
    run = charrnn.train(LIST, init_from=list_run, split="none", steps=1, lr=1e-9, quiet=True)
    assert not charrnn.load(run).info.items
    assert (
        charrnn.load(run).sample("Oak", temperature=0).index("\n") < 20
    )  # it ends lines as it did items
