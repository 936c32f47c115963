"""Count the bright spots in a noisy image on disk that is larger than the workers' memory.

python examples/larger_than_memory.py
"""

import argparse
import tempfile
from pathlib import Path

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import lazyt as lt
import lazyt.dask

WIDTH, BAND = 8192, 256  # the image is stored and processed in bands of rows
WORKERS = 2


def write_image(path, rows):
    """Noise with a grid of 5x5 spots, some across two bands. Returns how many there are."""
    y, x = lt.arange(BAND)[:, None], lt.arange(WIDTH)
    spots = ((y + 2) % 128 < 5) & ((x + 64) % 128 < 5)
    with open(path, "wb") as file:
        for _ in range(rows // BAND):
            (lt.rand(BAND, WIDTH) + spots).numpy().tofile(file)
    return (rows // 128 - 1) * (WIDTH // 128)  # the image's edges cut the outermost ones


def read_band(path, block_id):
    count = BAND * WIDTH
    return np.fromfile(path, np.float32, count, offset=4 * count * block_id[0]).reshape(BAND, WIDTH)


def spot_centres(image):
    """Where a whole 5x5 window is bright. It runs on each block, with no padded copy."""
    windows = lt.pad(image, 2).unfold(0, 5, 1).unfold(1, 5, 1)
    return windows.amin((2, 3)) >= 1


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--bands", type=int, default=128, help="of 8 MB each")
    parser.add_argument("--memory", type=int, default=450, help="MB for each worker")
    options = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=options.memory * 10**6,
            host="127.0.0.1",
            dashboard_address=None,
        ) as cluster,
        Client(cluster),
    ):
        path = Path(folder) / "image.raw"
        planted = write_image(path, options.bands * BAND)
        chunks = ((BAND,) * options.bands, (WIDTH,))
        meta = np.empty((0, 0), np.float32)
        image = da.map_blocks(read_band, path, chunks=chunks, meta=meta)
        print(f"{image.nbytes / 1e6:.0f} MB on disk, {WORKERS * options.memory} MB for the workers")
        centres = lazyt.dask.map_overlap(spot_centres, image, depth={0: 2})
        print(f"found {centres.sum().compute()} spots, of {planted} spots planted")


if __name__ == "__main__":
    main()
