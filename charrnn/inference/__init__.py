"""Running a trained model without torch: the cells, drawing, constraints and scoring."""
