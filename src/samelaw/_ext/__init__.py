"""Compiled kernels. Callers validate and convert their arguments."""
