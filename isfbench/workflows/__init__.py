"""Whole jobs that users ask for: named sources, suggested parts, predictions and the demo."""
