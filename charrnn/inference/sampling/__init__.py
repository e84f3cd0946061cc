"""Writing text. Read generate.py, then sampler.py; for constraints, backtracking.py."""
