"""The packaged Hydra configuration."""
