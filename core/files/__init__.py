"""Reading users' exports and writing ours."""
