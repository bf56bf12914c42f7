"""How much to track."""
