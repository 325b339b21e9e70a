"""From a configuration to scenes, first frames and the key of each video."""
