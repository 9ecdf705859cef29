"""Parts, toolpaths, deviations and surface representations, as arrays in mm."""
