"""The parts of an address that are a character or two, and yet make another one."""

import numpy as np

from onefold.toolkit.arrays import Flags, Ints
from onefold.toolkit.kernel import kernel
from onefold.toolkit.strings import Strings

_SPACE, _ZERO, _NINE = map(ord, " 09")
# A longer word with a digit is a whole address, in a script without spaces.
_LONGEST = 6


def labels_clash(text: Strings, left: Ints, right: Ints) -> Flags:
    """Whether two addresses have labels in the same places, and differ in one. A label is a short
    word with a digit, or a lone letter: a house number such as 12A, a unit, or N for North."""
    clash = np.empty(len(left), bool)
    _clash(text.chars, text.offsets, np.array([left, right], np.int32), clash)
    return clash


@kernel
def _clash(chars: Ints, offsets: Ints, ends: Ints, out: Flags) -> None:
    """Hashes where each address has labels, and what they say; linear in the length."""
    for pair in range(len(out)):
        shape = labels = 0
        for side in range(2):
            other_shape, other_labels, shape, labels = shape, labels, 1, 0
            word, length, numbered = 0, 0, False
            end = offsets[ends[side, pair] + 1]
            for i in range(offsets[ends[side, pair]], end + 1):
                if i < end and chars[i] != _SPACE:
                    word, length = (word * 131 + chars[i]) & 0xFFFFFFFF, length + 1
                    numbered |= _ZERO <= chars[i] <= _NINE
                else:
                    label = (numbered and length <= _LONGEST) or length == 1
                    shape = (2 * shape + label) & 0xFFFFFFFFFFFF
                    labels = (labels * 8191 + word * label) & 0xFFFFFFFFFFFF
                    word, length, numbered = 0, 0, False
        out[pair] = shape == other_shape and labels != other_labels
