"""The README's picture: `tools/dot docs/images/fusion.py -o docs/images/fusion.svg`."""

import numpy as np

import lazyt as lt

x = lt.from_numpy(np.ones((8, 3, 512, 512), np.float32))
p = lt.nn.functional.pad(x, (1, 1, 1, 1), mode="reflect")
y = (p[..., 2:, 1:-1] - p[..., :-2, 1:-1]).abs().mean((2, 3))
y.realize()
