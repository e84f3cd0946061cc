"""Training with torch. Its modules import torch, which takes a second or two."""
