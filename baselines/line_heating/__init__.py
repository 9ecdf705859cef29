"""Models of the distortion that one heating line causes."""
