"""Plans, the store and the stages."""
