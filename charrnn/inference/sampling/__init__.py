"""Writing text. Read generate.py, then sampler.py."""
