"""Make a base from a folder of books, and bundle it. If it is stopped, run it again to go on."""

import argparse
from pathlib import Path

import charrnn
from base import mix, sources
from base.language import FOLDER, Language
from charrnn import resources
from charrnn.store.model_file import read_model, write_compact_model
from charrnn.text.profile import write_profile


def make(language: Language, books: Path, work: Path) -> Path:
    train, val = work / "train.txt", work / "val.txt"
    if not val.exists():  # which is written last
        mix.write(language, sources.read(language, books), work)
    settings = {"val": val, "out": work / "run", "resume": True, **language.train}
    run = charrnn.train(train, config=Path(__file__).with_name("train.yaml"), **settings)
    weights, _ = read_model(run.path / "best.safetensors")
    out = resources.DATA / f"{language.name}.safetensors"
    write_profile(out, val.read_text("utf-8"))
    write_compact_model(out, weights)
    return out


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m base", description=__doc__)
    parser.add_argument("language", choices=sorted(path.stem for path in FOLDER.glob("*.yaml")))
    parser.add_argument("books", type=Path, help="it has the folders that the config names")
    given = parser.parse_args()
    print(make(Language.read(given.language), given.books, Path("runs", f"{given.language}-base")))
