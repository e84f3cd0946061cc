"""JSON: survey.py finds its paths, plan.py what the names mean, and records.py reads them."""
