"""How the kinds of evidence weigh against each other, in units of similarity."""

KEYWORD_SCALE = 0.3
VOTE_SCALE = 1.0
RERANK_SCALE = 0.03


def similarity_guessed_from(keywords: float) -> float:
    """For an entry that has no vectors yet, so that it can compete with those that have."""
    return min(0.2 + 0.5 * keywords, 0.9)
