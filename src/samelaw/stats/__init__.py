"""Intervals, paired designs, floors and mechanism fits."""
