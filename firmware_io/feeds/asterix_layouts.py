"""The size of each item in an ASTERIX record, in the order of the record's presence bits.

A size is a number of bytes, or:
    xN  parts of N bytes, each ending in a bit that says whether another follows
    rN  a count, then that many parts of N bytes
    e   a length byte that counts itself
    o   one byte, and one more if it ends in a set bit
    -   unused
Sizes joined by commas are a compound item: presence bits, then those parts.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

UNUSED, FIXED, EXTENDED, REPEATED, EXPLICIT, ONE_MORE, COMPOUND = range(7)
KIND, SIZE, FIRST_PART, SLOT = range(4)

_KINDS = {"-": UNUSED, "": FIXED, "x": EXTENDED, "r": REPEATED, "e": EXPLICIT, "o": ONE_MORE}


@dataclass(frozen=True, eq=False)
class Layout:
    """A table with one row per item or part; row 0 is the record itself.

    `slots` numbers the items that are read: `040`, or `380.2` for a compound's second part.
    """

    table: NDArray[np.int64]
    slots: dict[str, int]


def _layout(items: str, read: str) -> Layout:
    slots = {name: slot for slot, name in enumerate(read.split())}

    def row(name: str, size: str) -> list[int]:
        letter = size.rstrip("0123456789")
        return [_KINDS[letter], int(size[len(letter) :] or 1), 0, slots.get(name, -1)]

    named = [item.rpartition(":")[::2] for item in items.split()]
    rows = [[COMPOUND, len(named), 1, -1]]
    parts: list[list[int]] = []
    for name, size in named:
        if "," in size:
            sizes = size.split(",")
            rows.append([COMPOUND, len(sizes), 1 + len(named) + len(parts), -1])
            parts += [row(f"{name}.{place}", part) for place, part in enumerate(sizes, 1)]
        else:
            rows.append(row(name, size))
    return Layout(np.array(rows + parts, np.int64), slots)


def _ages(count: int) -> str:
    return ",".join("1" * count)


CAT010 = _layout(
    """010:2 000:1 020:x 140:3 041:8 040:4 042:4 200:4 202:4 161:2 170:x 060:2 220:3 245:7
    250:r8 300:1 090:2 091:2 270:x 550:1 310:1 500:4 280:r2 131:1 210:2 - SP:e RE:e""",
    read="010 000 020 140 041 040 042 200 202 161 220 245 300 090 550",
)

CAT020 = _layout(
    """010:2 020:x 140:3 041:8 042:6 161:2 170:x 070:2 202:4 090:2 100:4 220:3 245:7 110:2
    105:2 210:2 300:1 310:1 500:6,6,2 400:r1 250:r8 230:2 260:7 030:x 055:1 050:2 RE:e SP:e""",
    read="010 020 140 041 042 161 202 090 220 245 300",
)

CAT062 = _layout(
    f"""010:2 - 015:1 070:3 105:8 100:6 185:4 210:2 060:2 245:7
    380:3,6,2,2,2,2,2,x,r15,2,2,7,2,2,2,2,2,2,1,8,1,6,2,1,r8,2,2,2 040:2 080:x
    290:1,1,1,1,2,1,1,1,1,1 200:1 295:{_ages(31)} 136:2 130:2 135:2 220:2
    390:2,7,4,1,4,1,4,4,3,2,2,r4,6,1,7,7,2,7 270:x 300:1 110:1,4,6,2,2,1,1 120:2 510:x3
    500:4,2,4,1,1,2,2,1 340:2,4,2,2,2,1 - - - - - RE:e SP:e""",
    read="010 070 105 100 185 245 380.1 380.2 380.10 380.21 040 080 136 300",
)


def _early_cat021(position_size: int, last_items: str) -> Layout:
    return _layout(
        f"""010:2 040:2 030:3 130:{position_size} 080:3 140:2 090:2 210:1 230:2 145:2 150:2
        151:2 152:2 155:2 157:2 160:4 165:x 170:6 095:1 032:1 200:1 020:1 220:2,2,2,1 146:2
        148:2 110:x,r15 {last_items} - - - - - RE:e SP:e""",
        read="010 040 030 130 080 145 160 170 020",
    )


def _later_cat021(capabilities_size: str) -> Layout:
    return _layout(
        f"""010:2 040:x 161:2 015:1 071:3 130:6 131:8 072:3 150:2 151:2 080:3 073:3 074:4 075:3
        076:4 140:2 090:x 210:1 070:2 230:2 145:2 152:2 200:1 155:2 157:2 160:4 165:2 077:3
        170:6 020:1 220:2,2,2,1 146:2 148:2 110:x,r15 016:1 008:1 271:{capabilities_size} 132:1
        250:r8 260:7 400:1 295:{_ages(23)} - - - - - RE:e SP:e""",
        read="010 040 161 071 130 131 080 073 145 160 077 170 020",
    )


# Each stands for the editions that share its layout: 0.24 to 0.26, and 2.2 to 2.7.
CAT021 = {
    "0.23": _early_cat021(6, "- -"),
    "0.26": _early_cat021(8, "070:2 131:1"),
    "2.1": _later_cat021("o"),
    "2.2": _later_cat021("x"),
}
