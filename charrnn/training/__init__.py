"""How the network learns. Read step.py, then loop.py; recipe/ chooses the settings."""
