"""Release folders: building, splitting, verifying, describing and publishing them."""
