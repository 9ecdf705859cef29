"""Files as labs save them, read into arrays."""
