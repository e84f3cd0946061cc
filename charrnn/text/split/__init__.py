"""Training and validation: what is held out, and the duplicates that would spoil it."""
