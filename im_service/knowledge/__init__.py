"""Entries, the documents that they come from, and the indexes derived from them."""
