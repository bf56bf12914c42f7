"""The parts of the journey pages."""
