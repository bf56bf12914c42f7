"""Measurements of speed and accuracy, each beside its peer. See docs/benchmarks.md."""
