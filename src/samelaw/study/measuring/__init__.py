"""From stored videos to trajectories, results and a report."""
