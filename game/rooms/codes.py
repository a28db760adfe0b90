"""The codes that people type, and the aliases that they are given."""

import secrets
import zlib

# No vowels, so no words. No digits, so no change of keyboard and no O to mistake for 0.
LETTERS = "BCDFGHJKMNPQRSTVWXZ"
ROOM_CODE_LENGTH = 6
RECOVERY_CODE_LENGTH = 8

_MANNERS = """Amber Bold Brisk Calm Candid Clever Copper Crisp Curious Dapper Daring Deft Dogged
Eager Fair Fleet
Frank Gentle Hardy Honest Indigo Jaunty Keen Lively Lucky Mellow Merry Misty Nimble Noble
Patient Plucky Polite Prompt Quick Quiet Ready Scarlet Sharp Shrewd Silver Sleek Smart Steady Sunny
Swift Tidy Velvet Wary Wise Witty""".split()  # noqa: SIM905
_ANIMALS = """Alpaca Badger Beagle Bison Condor Cricket Dolphin Eagle Falcon Ferret Finch Gazelle
Gecko Hare Hawk Hedgehog Heron Ibex Ibis Jaguar Kestrel Koala Lark Lemur Leopard Llama Lynx Magpie
Marmot Marten Mongoose Moose Newt Ocelot Orca Osprey Otter Owl Panda Pelican Penguin Puffin Puma
Raven Robin Seal Sparrow Tiger Walrus Wren""".split()  # noqa: SIM905


def new_code(length: int) -> str:
    return "".join(secrets.choice(LETTERS) for _ in range(length))


def read_code(typed: str) -> str | None:
    """The code in what was typed, whatever its case and spacing, if it has a code's shape."""
    code = "".join(filter(str.isalnum, typed[:40])).upper()
    fits = len(code) in (ROOM_CODE_LENGTH, RECOVERY_CODE_LENGTH) and set(code) <= set(LETTERS)
    return code if fits else None


def alias(room_key: str, seat_number: int) -> str:
    """The lists' lengths share no factor, so every pair comes once before any repeats."""
    place = seat_number + zlib.crc32(room_key.encode())
    name = f"{_MANNERS[place % len(_MANNERS)]} {_ANIMALS[place % len(_ANIMALS)]}"
    lap = seat_number // (len(_MANNERS) * len(_ANIMALS))
    return f"{name} {lap + 1}" if lap else name
