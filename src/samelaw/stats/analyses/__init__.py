"""The analyses that an experiment lists by name. Each takes an Experiment and yields rows."""
