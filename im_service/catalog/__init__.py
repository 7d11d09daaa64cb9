"""The stored product catalogue."""
