"""How the network learns. Read step.py, then loop.py; recipe.py chooses the settings."""
