import pytest

import charrnn
from charrnn.inference.sampling.endings import Ending
from charrnn.text.vocabulary import Vocabulary
from tests.helpers import memoryless


@pytest.mark.parametrize(
    "marked",
    [
        "He left.| She did not!| Why?| So",
        '"Why?" he said.| "Go on."| Then',
        "“Mr. J. Smith, e.g. him, paid 3.50.”| “I don't.| So do I.| Well… maybe...| No",
        "(It was late.)|\nThe end.|\n\nand",
        "— Ух! — сказал он, т. е. князь.| — А я.| «Да?»| Нет",
        "他说：“好。”|你呢？！|“走吧。”|然后",
        "« Viens ! »| Il partit.| »Nein«, sagte er.| Ja",
        "all small.| is it?| yes",
    ],
)
def test_where_sentences_end(marked):
    text = marked.replace("|", "")
    ends = sorted(set(Ending("sentence", Vocabulary(text, False), str).in_text(text)))
    assert "|".join(text[a:b] for a, b in zip([0, *ends], [*ends, None], strict=True)) == marked


@pytest.mark.parametrize(
    ("example", "first"),
    [("One\ntwo.\n\n" * 9, "One\ntwo.\nThree.\n\n"), ("One, two.\n" * 9, "One\ntwo.\n")],
)
def test_a_paragraph_is_a_line_where_the_model_writes_no_blank_ones(example, first):
    text = "One\ntwo.\nThree.\n\nFour"
    ending = Ending("paragraph", Vocabulary(text, False), lambda: example)
    assert text[: ending.in_text(text)[0]] == first


@pytest.mark.parametrize(
    ("end", "mark"), [("sentence", "。"), ("line", "\n"), ("paragraph", "\n\n")]
)
@pytest.mark.parametrize("seed", range(4))
def test_a_sample_is_the_plain_one_up_to_the_first_end_past_the_length(end, mark, seed):
    model = charrnn.load(memoryless({"春": 0.75, "。": 0.05, "\n": 0.2}))
    text = model.sample(length=50, end=end, seed=seed)
    plain = model.sample(length=5000, seed=seed)
    assert text.rstrip("。") == plain[: plain.index(mark, 50 - len(mark)) + len(mark)].rstrip("。")
    assert text.endswith(mark)


def test_an_end_that_cannot_come_is_an_error():
    with pytest.raises(charrnn.InputError, match="never saw a newline"):
        charrnn.load(memoryless({"a": 0.9, ".": 0.1})).sample(end="line")
    with pytest.raises(charrnn.SamplingError, match="--end"):
        charrnn.load(memoryless({"a": 0.9, "\n": 0.1})).sample(end="line", temperature=0)
