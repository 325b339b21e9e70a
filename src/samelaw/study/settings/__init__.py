"""What a user chose: the composed configuration and the named subjects."""
