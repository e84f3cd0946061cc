"""From files to characters to ids: sources, readers, the vocabulary, the split and batches."""
