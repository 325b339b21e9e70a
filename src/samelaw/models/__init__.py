"""Request in, video out."""
