"""The model file and the run folder: atomic, versioned and checked."""
