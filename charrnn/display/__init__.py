"""Users' text, made safe and legible for a terminal or a log."""
