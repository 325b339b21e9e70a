"""Checks of the measuring chain that any user can rerun on their install."""
