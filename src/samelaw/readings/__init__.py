"""Trajectory, flags and scene in, numbers out."""
