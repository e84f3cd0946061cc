import functools
import gzip
import hashlib
import http.server
import re
import threading
from pathlib import Path

import pytest
import yaml

import charrnn
from charrnn import limits
from charrnn.text import catalogue
from charrnn.text.reader import Reader
from tests.helpers import LIST, PROSE, TINY, TINY_FLAGS, cli, corpus_of


def make(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


def test_a_folder_is_read_in_order_and_what_is_skipped_is_counted():
    make(
        {
            "d/b.txt": b"b",
            "d/a/z.PY": "z".encode("utf-16"),
            "d/.git/x": b"x",
            "d/.env": b"x",
            "d/image.png": b"\x89PNG\0",
            "d/run/last.safetensors": b"",
            "d/run/samples.txt": b"x",
        }
    )
    reader = Reader()
    assert [file.path.name for file in reader.find(["d"])] == ["z.PY", "b.txt"]
    assert +reader.skipped == {"hidden files and folders": 2, "binary files": 1, "run folders": 1}
    assert [file.path.name for file in Reader(include=["*.py"]).find(["d"])] == ["z.PY"]
    with pytest.raises(charrnn.InputError, match="match --include"):
        Reader(include=["*.c"]).find(["d"])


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
    assert "not tables or FASTA: 1" in corpus_of("tables", field="name").notes[0]


def test_the_size_limit_counts_what_a_gzip_holds(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CORPUS_BYTES", 100_000)
    make({"big.gz": gzip.compress(b"a" * 100_001), "fine.gz": gzip.compress(PROSE.read_bytes())})
    with pytest.raises(charrnn.InputError, match=r"big\.gz takes the text past the limit"):
        Reader().find(["big.gz"])
    assert Reader().find(["fine.gz"])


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
