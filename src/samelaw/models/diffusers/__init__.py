"""The Diffusers back end. Only `loading` and `sampling` import Torch."""
