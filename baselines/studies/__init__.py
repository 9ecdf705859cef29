"""Studies: functions from a dataset to its findings."""
