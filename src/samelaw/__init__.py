"""Tells whether a video generator follows a physical law or only imitates one.

`samelaw.api` is the Python interface.
"""
