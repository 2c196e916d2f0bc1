"""Blanks the characters that the masks are sure to hide, so that all else keeps its position.

The text is turned into one bit for each character and class, on which a rule costs a few operations for 64 characters.
"""

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
_Bits = NDArray[np.uint64]

BLANK = 0

# This much text, with its tests, stays in the processor's second cache.
_STEP_BYTES = 256 << 10


def blank(text: Bytes, out: Bytes | None = None) -> Bytes:
    """Whole lines, with BLANK for numbers, UUIDs and other hex ids.

    What a pattern can keep stays: a lone 0, and digits after a letter, as in eth1.
    """
    kept = np.unpackbits((~_hidden(text)).view(np.uint8), count=len(text), bitorder="little")
    blanked: Bytes = np.multiply(kept, text, out=out)
    return blanked


def _hidden(text: Bytes) -> _Bits:
    digit, letters_af, letter, zero, underscore, dash, colon = _classes(text)
    hexadecimal, alphanumeric = digit | letters_af, digit | letter
    word = alphanumeric | underscore

    lone_zero = zero & ~_ahead(alphanumeric, 1)
    numbers = _runs_from(digit & ~_behind(alphanumeric, 1) & ~lone_zero, alphanumeric)

    # `run[n]`: n hex digits begin here. `closed`: only hex digits lie between here and the end of the word.
    run, closed = {1: hexadecimal}, hexadecimal & ~_ahead(word, 1)
    for size in (1, 2, 4, 8, 16, 32):
        if size > 1:
            run[size] = run[size // 2] & _ahead(run[size // 2], size // 2)
        closed |= run[size] & _ahead(closed, size)
    hex_words = run[2] & closed & ~_behind(word, 1)

    # The letters in a number may be its unit, unless four or more hex digits end it, as in 0x7fa3c0.
    numbers &= digit | _runs_from(run[4] & closed & ~_behind(hexadecimal, 1), hexadecimal)

    # A UUID is 8 digits, four times a dash and 4 digits, and 8 more.
    groups = dash & _ahead(run[4], 1)
    groups &= _ahead(groups, 5)
    groups &= _ahead(groups, 10)
    uuid = run[8] & _ahead(groups, 8) & _ahead(run[8] & ~_ahead(hexadecimal, 8), 28)
    later = _behind(uuid, 9)
    later |= _behind(later, 5)
    uuids = _runs_from(uuid | later | _behind(later, 10), hexadecimal)

    # Hex words that are joined to a number or an id, as in a MAC address, are masked with it.
    hex_words &= ~uuids
    chains = _runs_from(hex_words, hexadecimal) | ((dash | colon) & _ahead(hex_words, 1))
    hidden: _Bits = numbers | uuids | (_runs_from(hex_words & (digit | run[8]), chains) & hexadecimal)
    return hidden


def _classes(text: Bytes) -> _Bits:
    """A row of bits for each of: digits, a to f, letters, 0, _, - and :."""
    bits = np.zeros((7, len(text) // 64 + 1), "<u8")
    scratch, tests = np.empty(_STEP_BYTES, np.uint8), np.empty((7, _STEP_BYTES), np.bool_)
    for start in range(0, len(text), _STEP_BYTES):
        part = text[start : start + _STEP_BYTES]
        moved, found = scratch[: len(part)], tests[:, : len(part)]
        np.less(np.subtract(part, ord("0"), out=moved), 10, out=found[0])
        np.less(np.subtract(part, ord("a"), out=moved), 6, out=found[1])
        np.less(np.subtract(np.bitwise_or(part, 0x20, out=moved), ord("a"), out=moved), 26, out=found[2])
        for row, character in enumerate(b"0_-:", 3):
            np.equal(part, character, out=found[row])
        packed = np.packbits(found, axis=1, bitorder="little")
        bits.view(np.uint8)[:, start // 8 : start // 8 + packed.shape[1]] = packed
    return bits


def _ahead(bits: _Bits, places: int) -> _Bits:
    """For each character, the bit of the one so many places later."""
    moved = bits >> np.uint64(places)
    moved[:-1] |= bits[1:] << np.uint64(64 - places)
    return moved


def _behind(bits: _Bits, places: int) -> _Bits:
    moved = bits << np.uint64(places)
    moved[1:] |= bits[:-1] >> np.uint64(64 - places)
    return moved


def _runs_from(starts: _Bits, runs: _Bits) -> _Bits:
    """The runs that begin at `starts`, for at least 64 characters. Adding its first bit to a run carries through it."""
    total = runs + starts
    total[1:] += total[:-1] < runs[:-1]
    return (runs & ~total) | starts
