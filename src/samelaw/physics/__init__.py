"""The simulator, its ensemble and the wrong-law mechanisms."""
