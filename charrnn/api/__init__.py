"""All that the command line can do: `train`, `load` and the model object."""
