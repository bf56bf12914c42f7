"""Whom to mail."""
