"""Datasets, tasks, scores, tracked runs, submissions and the leaderboard."""
