import shutil

import pytest

import charrnn
from tests.helpers import memoryless, random_weights, saved


def test_mixing_is_of_probabilities():
    shutil.move(memoryless({"b": 0.2, "c": 0.8}), "other.safetensors")
    model = charrnn.load(memoryless({"a": 0.9, "b": 0.1}))
    for count in 1, 20:
        options = {"length": 8000 // count, "temperature": 1, "seed": 0}
        samples = model.samples("", count, blend="other.safetensors", share=0.25, **options)
        text = "".join(sample.text for sample in samples)
        shares = [text.count(char) / 8000 for char in "abc"]
        assert shares == pytest.approx([0.675, 0.125, 0.2], abs=0.02)


def test_a_share_of_0_or_1_is_one_model_and_so_is_a_blend_with_itself(prose_run):
    first, second = charrnn.load(prose_run), charrnn.load(saved(random_weights()))
    assert first.sample(blend=second, share=0, seed=1) == first.sample(seed=1)
    assert first.sample(blend=second, share=1, seed=1) == second.sample(seed=1)
    assert first.sample("The", blend=first, seed=1) == first.sample("The", seed=1)
    with pytest.raises(charrnn.InputError, match="--share needs --blend"):
        first.sample(share=0.5)


@pytest.mark.parametrize("kinds", [(False, False), (False, True), (True, False), (True, True)])
@pytest.mark.parametrize("newline", ["", "\n"])
def test_models_of_any_kinds_blend_alike_alone_and_in_a_batch(kinds, newline, impatient):
    first = random_weights("gru", chars="abc" + newline, items=kinds[0], scale=1.5)
    second = random_weights(
        units=9,
        chars="Abxy\n" if not kinds[1] else "Abxy",
        items=kinds[1],
        scale=1.5,
        labels={"": 0, "p": 1},
    )
    model, other = charrnn.load(saved(first)), charrnn.load(saved(second, "other.safetensors"))
    options = {"blend": other, "label": "p", "temperature": 0, "length": 30, "pattern": "(?s).{9,}"}
    alone = model.sample("xca", **options)
    assert [sample.text for sample in model.samples("xca", 2, **options)] == [alone] * 2
    written = "".join(s.text for s in model.samples(count=200, blend=other, seed=0, temperature=2))
    assert set(written) >= set("abcxy")
    assert ("\n" in written) == (bool(newline) or not kinds[0])


def test_a_blended_model_passes_over_what_it_does_not_know():
    model = charrnn.load(saved(random_weights(scale=1.5)))
    other = charrnn.load(saved(random_weights(chars="abЖ"), "other.safetensors"))
    greedy = {"length": 30, "temperature": 0}
    assert (
        model.sample("abЖЖc", blend=other, share=1e-6, **greedy)[5:]
        == model.sample("abc", **greedy)[3:]
    )


def test_running_text_does_not_put_off_the_end_of_an_item_of_several_lines():
    model = charrnn.load(saved(random_weights(chars="ab\n", items=True, scale=0.01)))
    other = charrnn.load(
        saved(random_weights(chars="ab\n", labels={"": 0, "p": 1}), "o.safetensors")
    )
    for share in 0, 1:
        samples = model.samples(
            "a", 2000, blend=other, share=share, label="p", temperature=1, seed=0
        )
        assert sum(sample.text == "a" for sample in samples) == pytest.approx(500, abs=60)
