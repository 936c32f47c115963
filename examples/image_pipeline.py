"""Sharpen a photograph, stretch its contrast, and ink its edges.

python examples/image_pipeline.py photo.jpg -o inked.png
"""

import argparse

import numpy as np
from matplotlib import cbook
from PIL import Image

import lazyt as lt
import lazyt.nn.functional as F


def blur(x):
    """A 5x5 binomial filter, as two passes of five taps."""
    for axis, widths in ((-1, (2, 2, 0, 0)), (-2, (0, 0, 2, 2))):
        a, b, c, d, e = F.pad(x, widths, mode="replicate").unfold(axis, 5, 1).unbind(-1)
        x = (a + e + 4 * (b + d) + 6 * c) / 16
    return x


def edges(gray):
    p = F.pad(gray, (1, 1, 1, 1), mode="replicate")
    return lt.hypot(p[:, 1:-1, 2:] - p[:, 1:-1, :-2], p[:, 2:, 1:-1] - p[:, :-2, 1:-1])


def ink(pixels):
    """From (height, width, 3) bytes to the same."""
    x = pixels.permute(2, 0, 1) / 255
    soft = blur(x)
    sharp = x + 1.5 * (x - soft)
    stretched = (sharp - x.mean()) / (x.std() + 1e-6) * 0.3 + 0.5
    gray = 0.299 * soft[0:1] + 0.587 * soft[1:2] + 0.114 * soft[2:3]
    inked = stretched * lt.exp(-6 * edges(gray))
    return (inked.clamp(0, 1) * 255).round().to(lt.uint8).permute(1, 2, 0)


def main():
    parser = argparse.ArgumentParser(description="Sharpen a photograph and ink its edges.")
    parser.add_argument("image", nargs="?", help="default: a portrait that comes with matplotlib")
    parser.add_argument("-o", "--output", default="inked.png")
    options = parser.parse_args()

    photo = Image.open(options.image or cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))
    result = ink(lt.tensor(np.asarray(photo.convert("RGB"))))  # nothing has run yet
    print(lt.explain(result))
    Image.fromarray(result.numpy()).save(options.output)
    print(f"wrote {options.output}")


if __name__ == "__main__":
    main()
