"""How well a model predicts text, and the counting baseline to judge that by."""
