"""Scenes, parts, the law's parameters and the camera, as plain frozen data."""
