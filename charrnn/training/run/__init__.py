"""What surrounds the loop: setting a run up, its folder and checkpoints, and what it reports."""
