import json
import random
import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from charrnn import InputError
from charrnn.text.files import source
from charrnn.text.reading.formats.json import stream
from tests.text.helpers import items, labelled, make, zipped


@pytest.fixture(params=["whole", "streamed"], autouse=True)
def window(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(stream, "_WINDOW", 150)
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
    messages = [{"from": "A", "text": n, "text_entities": [{"text": n}]} for n in NAMES]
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


def shuffled(value, rng):
    """The same JSON, with its keys and its records in another order."""
    if isinstance(value, dict):
        return {key: shuffled(value[key], rng) for key in rng.sample(list(value), len(value))}
    if isinstance(value, list) and all(isinstance(member, dict) for member in value):
        return [shuffled(member, rng) for member in rng.sample(value, len(value))]
    return value


def in_any_order(value, **flags):
    """The sorted items, and the notes, which must be the same in each order."""
    results = []
    for seed in range(6):
        found, notes = labelled(saved(shuffled(value, random.Random(seed))), **flags)
        results.append((sorted(found), sorted(notes.split("\n"))))
    assert all(each == results[0] for each in results)
    return results[0][0], "\n".join(results[0][1])


MESSAGES = [
    {"text": name, "author": {"name": "bob" if n % 3 else "ann"}}
    | ({"reply_to": {"name": "ann"}} if n == 29 else {})
    for n, name in enumerate(NAMES)
]


@pytest.mark.parametrize("flags", [{"where": "name=ann"}, {"label": "name"}])
def test_a_name_with_two_meanings_is_an_error_that_lists_them(flags):
    with pytest.raises(InputError, match=r"\n  author\.name\n  reply_to\.name$"):
        items(saved(MESSAGES), field="text", **flags)
    with pytest.raises(InputError, match=r"\n  \.name\n  chat\.author\.name$"):
        items(saved({"chat": MESSAGES[:9], "name": "club"}), field="text", **flags)
    make({"two/a.json": json.dumps(MESSAGES[:9]), "two/b.json": json.dumps(MESSAGES[29:])})
    with pytest.raises(InputError, match="could mean 2"):
        items("two", field="text", **flags)


def test_each_path_that_is_offered_works():
    value = {"chat": MESSAGES, "name": "club"}
    anns = [(name, "club") for name in sorted(NAMES[::3])]
    for name in "author.name", "chat.author.name":
        assert in_any_order(value, field="text", where=f"{name}=ann", label=".name")[0] == anns


def test_a_record_that_lacks_its_label_borrows_none():
    records = [{"text": "a", "by": "ann"}, {"text": "b", "quoted": {"by": "ann"}}]
    found, _ = in_any_order({"by": "ann", "all": records}, field="text", label="by")
    assert found == [("a", "ann"), ("b", "")]


def test_nested_records_are_read_and_keep_to_their_own_authors():
    posts = [
        {
            "id": 1,
            "url": "u",
            "author": "ann",
            "text": name,
            "comments": [{"text": f"re {name}"}] * 2,
        }
        for name in NAMES
    ]
    found, notes = in_any_order(posts, field="text", label="author")
    assert found == [(n, "ann") for n in sorted(NAMES)] + [
        (f"re {n}", "") for n in sorted(NAMES * 2)
    ]
    assert "Read .comments.text (60), .text (30)." in notes
    assert items(saved(posts), field=".text") == NAMES
    assert len(items(saved(posts), field="comments.text", where="author=ann")) == 60


def test_what_has_the_fields_name_and_is_not_read_is_counted():
    posts = [{"text": name, "quoted": {"text": "theirs"}} for name in NAMES]
    found, notes = in_any_order({"text": "a title", "posts": posts}, field="text")
    assert [item for item, _ in found] == sorted(NAMES)
    assert re.search(r"of \.posts\.quoted\.text.*: 30\.\n.*of \.text.*: 1\.", notes)


@pytest.mark.parametrize("count", [3, 300])
def test_the_size_of_a_file_changes_nothing(count):
    names = sorted(f"line {number}" for number in range(count))
    keys = ["".join(chr(97 + int(digit)) for digit in f"{n:03}") for n in range(count)]
    poems = [{"text": name} for name in names]
    for value in (
        [{"poems": poems, "poet": "ann"}],
        {"text": names, "poet": ["ann"] * count},
        {"data": {"text": names}, "poet": "ann"},
        {"text": dict(enumerate(names)), "poet": dict.fromkeys(range(count), "ann")},
        {key: {"poet": "ann", "poems": [poem]} for key, poem in zip(keys, poems, strict=True)},
        {key: {"poet": "ann", **poem} for key, poem in zip(keys, poems, strict=True)},
    ):
        assert in_any_order(value, field="text", label="poet")[0] == [(n, "ann") for n in names]
    assert items(saved([{"text": names}] * 2), field="text") == ["\n".join(names)] * 2


@pytest.mark.parametrize("indent", [None, 1])
def test_whichever_character_is_lost_no_record_goes_uncounted(indent):
    whole = json.dumps({"rows": [{"text": n, "by": {"id": [1]}} for n in NAMES]}, indent=indent)
    start = whole.index("name 10")
    for place in range(start, whole.index("name 11")):
        make({"a.json": whole[:place] + whole[place + 1 :]})
        with suppress(InputError):
            found, notes = labelled("a.json", field="text")
            assert len(found) >= 28 and "Read" not in notes
            assert len(found) + sum(map(int, re.findall(r": (\d+)\.", notes))) >= 30


def test_a_picture_in_a_message_costs_none_of_its_text():
    parts = [["a"], [{"content_type": "image", "width": 8}, "b"]]
    chat = {"mapping": {f"{n}0a1b2c3-4d": {"content": {"parts": p}} for n, p in enumerate(parts)}}
    assert items(saved([chat]), field="content.parts") == ["a", "b"]


POEMS = {
    "ode": {"lines": ["a", "b"], "tags": ["sad", "old"]},
    "song": {"lines": ["c", "d", "e"], "tags": ["glad"]},
}


def test_a_poems_lines_and_tags_are_no_columns():
    for name, poem in POEMS.items():
        saved(poem, f"poems/{name}.json")
    for data in saved(POEMS), "poems":
        assert items(data, field="lines", where=["tags=old", "tags=glad"]) == ["a\nb", "c\nd\ne"]


def test_each_table_of_a_folder_may_be_kept_by_columns():
    saved({"text": ["a", "b"], "by": ["A", "B"]}, "tables/1.json")
    saved({"text": ["c"], "by": ["C"]}, "tables/2.json")
    assert labelled("tables", field="text", label="by")[0] == [(c, c.upper()) for c in "abc"]


@pytest.mark.parametrize("day", ["2024-01-{:02}T00:00:00.000", "2024-01-{:02} 10:00", "19{:02}-01"])
def test_a_column_may_be_indexed_by_dates(day):
    column = {day.format(n): name for n, name in enumerate(NAMES)}
    found, _ = in_any_order({"text": column, "by": column}, field="text", label="by")
    assert found == [(name, name) for name in sorted(NAMES)]


@pytest.mark.parametrize("field", ["body", "data.body"])
def test_every_reply_of_a_reddit_thread_is_read_though_it_echoes_its_parent(field):
    def listing(*children):
        return {"kind": "Listing", "data": {"children": list(children)}}

    def comment(body, author, *replies):
        data = {"body": body, "author": author, "replies": listing(*replies) if replies else ""}
        return {"kind": "t1", "data": data}

    thread = listing(comment("yes or no", "a", comment("no", "b", comment("no", "c"))))
    found, notes = in_any_order([thread], field=field, label="author")
    assert found == [("no", "b"), ("no", "c"), ("yes or no", "a")] and "Skipped" not in notes


def test_slacks_blocks_are_counted_and_not_read_again():
    def message(text):
        section = {"type": "rich_text_section", "elements": [{"type": "text", "text": text}]}
        own = {"type": "message", "user": "U1", "ts": "1.0", "text": text.replace("&", "&amp;")}
        return own | {"blocks": [{"type": "rich_text", "elements": [section]}]}

    found, notes = in_any_order([message(f"{name} & co") for name in NAMES], field="text")
    assert len(found) == 30
    assert re.search(r"of \.blocks\.elements\.elements\.text, which repeat .*: 30\.", notes)


@pytest.mark.parametrize("count", [1, 3, 300])
def test_a_transcript_is_read_once_however_many_segments_it_has(count):
    lines = sorted(f"line {number}" for number in range(count))
    segments = [{"start": 0, "end": 1, "text": f" {line}"} for line in lines]
    transcript = {"text": " ".join(lines), "segments": segments, "language": "en"}
    assert in_any_order(transcript, field="text")[0] == [(line, "") for line in lines]
    assert in_any_order([transcript] * 2, field="text")[0] == [(" ".join(lines), "")] * 2


def test_a_comment_takes_no_outer_name_that_its_post_has_a_meaning_for():
    posts = [{"author": "ann", "text": "post", "comments": [{"text": "comment"}]}]
    site = {"author": "the editor", "site": "club", "posts": posts}
    found, _ = in_any_order(site, field="text", label="author", where="site=club")
    assert found == [("comment", ""), ("post", "ann")]
