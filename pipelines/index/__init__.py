"""Searchable forms of the knowledge. All are derived, and can be built again."""
