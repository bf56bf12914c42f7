"""The compute package: files and settings in, results out. It draws nothing."""
