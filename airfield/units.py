"""The units that people and feeds use, in metres and seconds."""

FOOT = 0.3048
NAUTICAL_MILE = 1852.0
KNOT = NAUTICAL_MILE / 3600
