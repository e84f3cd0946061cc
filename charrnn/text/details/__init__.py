"""Private details: what they look like, and how training is kept from their values."""
