import functools
import gzip
import hashlib
import http.server
import json
import re
import threading
from pathlib import Path

import pytest
import yaml

import charrnn
from charrnn import limits
from charrnn.config import parse
from charrnn.text.files import catalogue
from charrnn.text.reading.reader import Reader
from tests.helpers import LIST, PROSE, TINY, TINY_FLAGS, cli, corpus_of
from tests.text.helpers import make


def found(*names, **settings):
    reader = Reader(parse(settings))
    return [file.path.name for file in reader.find(names)], reader.skipped.notes()


def test_a_folder_is_read_in_order_and_what_is_skipped_is_named():
    make(
        {
            "d/b.txt": b"b",
            "d/a/z.PY": "z".encode("utf-16"),
            "d/.git/x": b"x",
            "d/.env": b"x",
            "d/run/last.safetensors": b"",
            "d/run/samples.txt": b"x",
            "d/run/mine.txt": b"x",
            **{f"d/{number}.png": b"\x89PNG\0" for number in range(10)},
        }
    )
    names, (binary, hidden, runs) = found("d")
    assert names == ["z.PY", "b.txt", "mine.txt"]
    assert "0.png" in binary and binary.endswith("7.png and 2 more.")
    assert ".env" in hidden and ".git" in hidden and runs.endswith("run.")
    assert found("d", "d/a")[0] == names and found("d", include="*.py")[0] == ["z.PY"]
    with pytest.raises(charrnn.InputError, match="match --include"):
        found("d", include=["*.c"])


def made_up_key(kind, newline="\n"):
    return newline.join([f"-----BEGIN {kind}-----", "MADEUP", f"-----END {kind}-----"])


SECRETS = {
    "id_rsa": made_up_key("OPENSSH PRIVATE KEY").encode(),
    "server.pem": (made_up_key("CERTIFICATE") * 300 + made_up_key("PRIVATE KEY", "\r\n")).encode(),
    "backup.txt": made_up_key("PGP PRIVATE KEY BLOCK", "\n\n").encode("utf-16"),
    "account.json": json.dumps({"private_key": made_up_key("RSA PRIVATE KEY")}).encode(),
    "old.gz": gzip.compress(made_up_key("EC PRIVATE KEY").encode()),
    "keys.js": made_up_key("PRIVATE KEY", "\\n' +\n  '").encode(),
    "reply.eml": made_up_key("PRIVATE KEY", "\n> ").encode(),
    "login.ppk": b"PuTTY-User-Key-File-3: ssh-ed25519",
    **dict.fromkeys(["prod.env", "Prod.ENV.bak", "master.key", "secrets.yaml"], b"KEY=made-up"),
}


def test_keys_and_secrets_in_a_folder_are_skipped_unless_they_are_named():
    mention = b'HEADER = "-----BEGIN PRIVATE KEY-----"\nand then the body follows'
    make({f"d/{name}": data for name, data in SECRETS.items()} | {"d/environment.py": mention})
    for settings in {}, {"include": "*"}:
        names, (note,) = found("d", **settings)
        assert names == ["environment.py"] and all(name in note for name in SECRETS)
    names, (note,) = found("d", "d/prod.env")
    assert names == ["environment.py", "prod.env"] and "prod.env" not in note
    with pytest.raises(charrnn.InputError, match=r"(?s)no text files.*secrets: .*prod\.env"):
        found("d", include="*.env")


def test_our_own_pages_are_not_data(prose_run):
    make({"d/story.txt": PROSE.read_bytes(), "d/mine.html": b"<title>charrnn</title>"})
    model = charrnn.load(prose_run)
    model.export("d/model.html"), model.export("d/model.onnx"), model.inspect("d/in.html", "The")
    names, notes = found("d")
    assert names == ["mine.html", "story.txt"] and "model.html" in notes[-1]


def test_a_name_that_exists_is_meant_literally():
    make({"d/Song [live].txt": b"a", "d/song l.txt": b"b", "e/song i.txt": b"c", "e/x.md": b"d"})
    assert found("d", "e", include=["song [live].txt", "*.md"])[0] == ["Song [live].txt", "x.md"]
    assert found("d", include="song [klm].txt")[0] == ["song l.txt"]


def test_text_in_a_folder_that_does_not_decode_is_an_error():
    make({"d/good.txt": PROSE.read_bytes(), "d/old.txt": "café au lait".encode("cp1252")})
    with pytest.raises(charrnn.InputError, match=r"old\.txt"):
        corpus_of("d")


def test_the_bulk_of_a_folder_decides_whether_it_holds_tables():
    make({"code/a.py": PROSE.read_bytes(), "code/package.json": b'{"name": "x"}'})
    assert not corpus_of("code").vocabulary.items
    make({"tables/a.csv": b"name\n" + LIST.read_bytes(), "tables/README": b"About"})
    with pytest.raises(charrnn.InputError, match="--field: name"):
        corpus_of("tables")
    assert "README" in corpus_of("tables", field="name").notes[0]


def test_the_size_limit_counts_what_a_gzip_holds(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CORPUS_BYTES", 100_000)
    make({"big.gz": gzip.compress(b"a" * 100_001), "fine.gz": gzip.compress(PROSE.read_bytes())})
    with pytest.raises(charrnn.InputError, match=r"big\.gz takes the text past the limit"):
        found("big.gz")
    assert found("fine.gz")[0]


@pytest.fixture
def server(monkeypatch):
    """A catalogue whose one corpus, `places`, is served on loopback."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=LIST.parent)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        entry = {
            "file": "places.txt",
            "url": f"http://127.0.0.1:{server.server_port}/{LIST.name}",
            "sha256": hashlib.sha256(LIST.read_bytes()).hexdigest(),
            "settings": {"lines": True},
        }
        entries = {"places": entry, "spoiled": entry | {"file": "s.txt", "sha256": "0" * 64}}
        Path("catalogue.yaml").write_text(yaml.safe_dump(entries))
        monkeypatch.setenv("CHARRNN_CATALOGUE", "catalogue.yaml")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.shutdown()


def go_offline(server):
    server.shutdown()
    server.server_close()


def test_a_corpus_is_downloaded_once_and_brings_its_flags(server):
    assert charrnn.train("places", steps=1, **TINY).settings.lines
    go_offline(server)
    assert charrnn.train("places", steps=1, **TINY).path == Path("runs/places-2")


@pytest.mark.parametrize("quiet", [[], ["--quiet"], ["--config", "quiet.yaml"]])
def test_a_download_is_announced_unless_quiet(server, quiet):
    Path("quiet.yaml").write_text("quiet: true")
    said = cli("train", "places", "--dry-run", *quiet, *TINY_FLAGS).stderr
    assert said == "" if quiet else said.count("Downloading http") == 1


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("novel", "novel.txt"), ("books/emma.txt", "books/Emma.txt"), ("pyhton", "python")],
)
def test_a_mistyped_path_gets_the_nearest(typed, meant):
    make({"novel.txt": b"a", "books/Emma.txt": b"b"})
    if Path(typed).exists():
        pytest.skip("this file system ignores case")
    with pytest.raises(charrnn.InputError, match=re.escape(f"Did you mean {Path(meant)}?")):
        charrnn.train(typed)


def test_offline_the_message_says_what_to_fetch_and_where(server):
    go_offline(server)
    with pytest.raises(charrnn.CharRNNError, match=r"Fetch http.*villages\.txt.*cache.places\.txt"):
        charrnn.train("places", **TINY)


def test_a_download_with_the_wrong_hash_is_not_kept(server):
    with pytest.raises(charrnn.CharRNNError, match="SHA-256"):
        charrnn.train("spoiled", **TINY)
    assert not list(Path("cache").iterdir())


def test_a_local_file_wins_over_the_catalogue(server):
    make({"places": PROSE.read_bytes()})
    assert not charrnn.train("places", steps=1, **TINY).settings.lines


def test_the_shipped_catalogue_is_complete():
    for name in "tinyshakespeare", "names":
        assert catalogue.entry(name).keys() >= {"file", "url", "sha256", "licence", "credit"}


def test_the_built_in_corpus_is_a_few_megabytes_of_python():
    corpus = corpus_of("python")
    assert 2e6 < corpus.train.chars < 4e6
    assert "\ndef " in corpus.vocabulary.decode(corpus.train.ids[:100_000])
