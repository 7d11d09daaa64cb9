"""Who is calling: a shop's tokens, built-in staff accounts, and guests."""
