import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from charrnn import InputError
from charrnn.text import source
from charrnn.text.formats import json_stream
from tests.text.helpers import items, labelled, make, zipped


@pytest.fixture(params=["whole", "streamed"], autouse=True)
def window(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(json_stream, "_WINDOW", 150)
        monkeypatch.setattr(source.Source.chunks, "__defaults__", (64,))


def saved(value, name="a.json", **style):
    make({name: json.dumps(value, **style)})
    return name


NAMES = [f"name {number}" for number in range(30)]


@pytest.mark.parametrize(
    ("value", "field"),
    [
        ([{"name": {"english": name, "french": "le"}} for name in NAMES], "name.english"),
        ([{"name": {"english": name}} for name in NAMES], "English"),
        ({"data": {"children": [{"data": {"title": name}} for name in NAMES]}}, "title"),
        ({"title": "all", "posts": [{"title": name} for name in NAMES]}, "posts.title"),
        ({str(number): {"text": name} for number, name in enumerate(NAMES)}, "text"),
        ({"about": "a list", "names": NAMES}, "names"),
        ({"title": dict(enumerate(NAMES)), "id": dict(enumerate("abc"))}, "title"),
        ([{"a.b": name} for name in NAMES], "a.b"),
        ([{"text": name, "quoted": {"text": "not this"}} for name in NAMES], "text"),
    ],
)
@pytest.mark.parametrize("indent", [None, 0, 2])
def test_text_is_reached_wherever_it_lies(value, field, indent):
    assert items(saved(value, indent=indent), field=field) == NAMES


def test_the_list_of_fields_has_paths_and_examples_with_the_text_first():
    file = saved([{"id": 7, "tweet": {"lang": "en", "full_text": "two\nlines \x1b here"}}])
    with pytest.raises(InputError) as error:
        items(file)
    lines = [line.split(maxsplit=1) for line in str(error.value).split("\n")[1:]]
    assert lines == [["tweet.full_text", "two↵lines \\x1b here"], ["id", "7"], ["tweet.lang", "en"]]


def test_a_twitter_archive():
    tweets = [{"tweet": {"full_text": f"{n} &amp; so on", "lang": n[-1]}} for n in NAMES]
    files = {
        "data/tweets.js": "window.YTD.tweets.part0 = " + json.dumps(tweets),
        "data/account.js": 'window.YTD.account.part0 = [{"account": {"email": "a@b"}}]',
        "data/deleted-tweets.js": "window.YTD.deleted.part0 = " + json.dumps(tweets),
        "data/ads.js": "window.YTD.ad.part0 = " + json.dumps([{"ad": "buy"}] * 999),
        "data/block.js": "window.YTD.block.part0 = [ ]",
        "assets/main.js": "code();\n" * 2000,
        "Your archive.html": "<p>Open me</p>",
    }
    make({"twitter.zip": zipped(files)})
    with pytest.raises(InputError, match=r"tweets\.js is a table.*\n  tweet\.full_text"):
        items("twitter.zip")
    found = items("twitter.zip", field="tweet.full_text", where="lang=7")
    assert found == ["name 7 & so on", "name 17 & so on", "name 27 & so on"]


def test_a_telegram_export():
    styled = ["look at ", {"type": "bold", "text": "this"}, " kettle"]
    messages = [{"from": "A", "text": name, "text_entities": [{"text": "x"}]} for name in NAMES]
    messages += [{"from": "B", "text": styled}, {"actor": "B", "text": ""}]
    file = saved({"chats": {"list": [{"name": "club", "messages": messages}]}})
    found, _ = labelled(file, field="text", label="from", where="name=club")
    assert found == [*((name, "A") for name in NAMES), ("look at this kettle", "B")]


def test_a_discord_package():
    saved({"1": "general"}, "package/messages/index.json")
    saved({"id": "1", "guild": {"name": "x"}}, "package/messages/c1/channel.json")
    saved([{"ID": 1, "Contents": "hello"}], "package/messages/c1/messages.json")
    make({"package/messages/c2/messages.csv": "ID,Contents\n2,again\n", "package/README.txt": "x"})
    found, notes = labelled("package", field="Contents")
    assert found == [("hello", ""), ("again", "")] and "channel.json" in notes
    with pytest.raises(InputError, match="has no column 'content'"):
        items("package", field="content")


def test_an_odd_record_is_mended_or_counted():
    lines = [
        '{"text": "cut short',
        '{"text": "half \\ud83d of one, all \\ud83d\\ude42 of another", "score": NaN}',
        '{"text": {"an": "object"}}',
        '{"other": 1, "inner": {"text": "no"}}',
        "not JSON at all",
        '{"text": "a raw\ttab"}',
        '{"text": 1984,}',
        '{"text": "the last is cu',
    ]
    make({"a.jsonl": "\r".join(lines)})
    found, notes = labelled("a.jsonl", field="text")
    assert [item for item, _ in found] == ["half  of one, all 🙂 of another", "a raw\ttab", "1984"]
    assert "not valid JSON: 3. The first is line 1 of a.jsonl" in notes
    assert "not text: 1. The first is record 2" in notes and "no 'text': 1." in notes


@pytest.mark.parametrize(
    "odd",
    [
        '{"text": oops}',
        r'{"text": "C:\dir"}',
        '{"text": "a "b", c"}',
        "nonsense",
        '{"text": }',
        '{"text": "open"',
    ],
)
@pytest.mark.parametrize("end", [',{"text": "last"}]}', ',{"text": "last"},{"text": "cu'])
def test_a_fault_in_an_array_costs_only_its_record(odd, end):
    make({"a.json": '{"rows": [\r\n' + '{"text": "fine"},\r\n' * 500 + odd + end})
    found, notes = labelled("a.json", field="text")
    assert [item for item, _ in found] == ["fine"] * 500 + ["last"]
    assert "The first is line 502 of a.json" in notes


def test_a_file_with_no_sound_record_gets_the_place_of_its_first_fault():
    make({"a.json": "[\r" + "\r" * 500 + "  {'text': 'Python'}]"})
    with pytest.raises(InputError, match="line 502, column 4"):
        items("a.json", field="text")


def test_a_thread_gives_its_replies():
    def comment(body, *replies):
        return {"data": {"body": body, "by": "x", "replies": {"children": list(replies)}}}

    file = saved([comment("a", comment("b", comment("c")), comment("d")), comment("e")])
    assert sorted(items(file, field="body")) == list("abcde")


def test_a_long_record_keeps_the_label_that_follows_its_text():
    make({"a.jsonl": "".join(json.dumps({"text": by * 900, "by": by}) + "\n" for by in "AB")})
    assert labelled("a.jsonl", field="text", label="by")[0] == [(by * 900, by) for by in "AB"]


@pytest.mark.parametrize(
    ("value", "names"),
    [
        ({"name": ["x", "y"], "by": ["A", "B"]}, ["name", "by"]),
        ({"name": {"0": "x", "1": "y"}, "by": {"0": "A", "1": "B"}}, ["name", "by"]),
        (
            {"name": "list", "songs": [{"name": "x", "by": "A"}, {"name": "y", "by": "B"}]},
            ["name", "by"],
        ),
        ([["x", "A"], ["y", "B"]], ["1", "2"]),
    ],
)
def test_a_table_in_any_of_the_shapes_of_pandas(value, names):
    file, (field, by) = saved(value), names
    assert labelled(file, field=field, label=by)[0] == [("x", "A"), ("y", "B")]
    assert items(file, field=field, where=f"{by}=B") == ["y"]
    with pytest.raises(InputError, match="no column 'typo'"):
        items(file, field="typo")


def test_fields_that_never_lie_in_one_record_are_not_taken_apart():
    file = saved({"channel": {"name": "x"}, "messages": [{"text": "a"}, {"text": "b"}]})
    with pytest.raises(InputError, match="no column"):
        items(file, field=["channel.name", "text"])


def test_a_label_that_is_an_object_gets_its_paths():
    with pytest.raises(InputError, match=r"(?s)no column 'author'. Its columns.*author\.name"):
        items(saved([{"text": "a", "author": {"name": "A"}}] * 2), field="text", label="author")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.lists(st.text('ab "\\{}[],:é', max_size=200), min_size=2), st.sampled_from([None, 1]))
def test_any_text_comes_through(texts, indent):
    expected = [text.strip() for text in texts if text.strip()]
    records = [{"id": 1, "text": text} for text in texts]
    assert items(saved({"rows": records}, indent=indent), field="text") == expected
    assert items(saved(texts, indent=indent)) == expected
    make({"a.jsonl": "\n".join(map(json.dumps, records))})
    assert items("a.jsonl", field="text") == expected
