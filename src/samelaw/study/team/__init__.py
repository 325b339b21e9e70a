"""Starts a study's repository, and merges teammates' work."""
