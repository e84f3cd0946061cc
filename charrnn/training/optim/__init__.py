"""How gradients move the weights, and the average of the weights that is saved."""
