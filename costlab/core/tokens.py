"""The token estimate behind synthetic usage and every prompt's composition."""

ESTIMATOR = "chars-4/v1"
CHARACTERS_PER_TOKEN = 4


def estimate_tokens(text: str) -> int:
    return -(-len(text) // CHARACTERS_PER_TOKEN)
