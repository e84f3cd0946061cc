"""What sampling asks of the training text: its items, its words and its stretches."""
