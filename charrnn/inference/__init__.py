"""Using a trained model, without torch: sampling and scoring."""
