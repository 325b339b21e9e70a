"""Makes the videos that exist nowhere yet, within a budget."""
