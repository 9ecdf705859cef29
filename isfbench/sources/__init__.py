"""Source folders: a lab's files and what they mean."""
