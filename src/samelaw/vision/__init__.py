"""Video in, trajectory and integrity flags out."""
