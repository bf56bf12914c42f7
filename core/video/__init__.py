"""When to show video ads."""
