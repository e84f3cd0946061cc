"""Makes the bundled English model. README.md is its card."""
