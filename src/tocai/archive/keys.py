"""How segments are numbered. A query's worker needs this without the tables."""

# A segment's key is its description's key, shifted, plus a place that grows with time. So key order is
# the order of programmes and then of time, and one description's rows are one range of each derived table.
KEY_SPAN = 1 << 24
