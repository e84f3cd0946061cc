"""How the data is to be read. It is decided once, before any is."""

from dataclasses import dataclass, replace

from charrnn.config import Settings
from charrnn.text.files.source import Source
from charrnn.text.reading.reader import Reader


@dataclass(frozen=True)
class Reading:
    reader: Reader
    files: list[Source]
    val_files: list[Source]
    items: bool  # as against running text
    notes: list[str]  # for the summary

    @staticmethod
    def of(settings: Settings, piped: Source | None = None, items: bool | None = None) -> Reading:
        """Only a run that has decided already gives `items`."""
        reader, notes = Reader(settings, piped), []
        files = reader.find(settings.data)
        val_files = reader.find([settings.val]) if settings.val else []
        held_out = {file.path.resolve() for file in val_files}
        rest = [file for file in files if not held_out or file.path.resolve() not in held_out]
        if not rest:
            notes.append("--val is the training text itself, so its loss will flatter the model.")
        elif len(rest) < len(files):
            notes.append("Left what --val names out of the training text.")
        files = rest or files
        items = reader.holds_items(files) if items is None else items
        return Reading(reader, files, val_files, items, notes)

    @property
    def settings(self) -> Settings:
        return self.reader.settings

    def as_items(self) -> Reading:
        """A model of items that is fine-tuned stays one, unless the user says otherwise."""
        if self.items or self.settings.splitting:
            return self
        reader = replace(self.reader, settings=self.settings.updated({"lines": True}))
        note = "Each line is an item, as in the --init-from model. --split none says not."
        return replace(self, reader=reader, items=True, notes=[*self.notes, note])
