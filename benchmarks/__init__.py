"""Speed, memory and quality, measured beside baselines. Run `python -m benchmarks --help`."""
