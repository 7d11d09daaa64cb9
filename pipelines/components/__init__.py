"""One Haystack component per stage."""
