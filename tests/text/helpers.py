import io
import zipfile
from pathlib import Path

from charrnn.config import parse
from charrnn.text.reading.reader import Reader


def make(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data.encode() if isinstance(data, str) else data)


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def labelled(*names, **flags):
    """The items with their labels, and the notes."""
    reader = Reader(parse(flags))
    files = reader.find(list(map(str, names)))
    assert reader.holds_items(files)
    return list(reader.items(files)), "\n".join(reader.skipped.notes())


def items(*names, **flags):
    return [item for item, _ in labelled(*names, **flags)[0]]


def text(*names, **flags):
    reader = Reader(parse(flags))
    files = reader.find(list(map(str, names)))
    assert not reader.holds_items(files)
    return "".join(chunk for _, chunks in reader.texts(files) for chunk, _ in chunks)
