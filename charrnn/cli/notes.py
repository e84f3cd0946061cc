"""What the API logs, such as a file that it skipped, the command line shows."""

import logging

from charrnn.cli import terminal


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        terminal.notice(record.getMessage())


_NOTICES = _Notices()


def show_notes() -> None:
    logging.getLogger("charrnn").addHandler(_NOTICES)
    logging.getLogger("charrnn").setLevel(logging.INFO)
