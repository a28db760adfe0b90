"""How many players a room can hold. A new room starts at half of its most."""

LARGEST_TALK = 5000
LARGEST_WORKSHOP = 500


def largest(*, is_talk: bool) -> int:
    return LARGEST_TALK if is_talk else LARGEST_WORKSHOP
