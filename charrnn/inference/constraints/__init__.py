"""Limits on what the sampler may write."""
