"""Fixed algorithms that no graph of loops expresses. Every size is an argument, but for these."""

BLOCK = 64  # elements, so that a comparison of them all fills one word
LANES = 8  # small matrices that are eliminated side by side
WIDTH = 32  # columns in a strip of a large matrix
ROWS = 8  # a strip's height is a multiple of this
SPARE = 48  # elements after each column in scratch: room for a last step, and no power of two
STEP = 16  # elements of a triangle's row that are taken together
QUERIES = 64  # that take turns on a block of keys, while it is cached
KEYS = 96  # in such a block; a multiple of TILE
TILE = 6  # keys, or columns of their values, whose sums are in registers together
