"""From files to their text or their items. Start at reader.py."""
