"""First frames and exact videos."""
