"""Makes the bundled models. README.md is their card."""
