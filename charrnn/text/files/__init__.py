"""Which files to read: those named, in folders and archives, or in the catalogue."""
