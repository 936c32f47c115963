"""Cluster points with k-means, written the obvious way.

The differences of all points from all centres would fill points x centres x dimensions numbers.
lazyt fuses them into the search for the nearest centre, so that array never exists.
"""

import argparse

import lazyt as lt


def squared_distances(points, centres):
    return ((points[:, None] - centres) ** 2).sum(-1)


def spread_out(points, k):
    """First centres: each is the point that is farthest from those before it."""
    centres = points[:1].repeat(k, 1)
    for i in range(1, k):
        centres[i] = points[squared_distances(points, centres).amin(1).argmax().item()]
    return centres


def k_means(points, k, rounds=50):
    centres = spread_out(points, k)
    for number in range(1, rounds + 1):
        labels = squared_distances(points, centres).argmin(1)
        sums = lt.zeros_like(centres).index_add_(0, labels, points)
        counts = lt.zeros(k).index_add_(0, labels, lt.ones(len(points)))[:, None]
        previous, centres = centres, lt.where(counts > 0, sums / counts, centres)
        moved = (centres - previous).abs().max().item()  # asking for a number runs the round
        print(f"round {number}: the centres moved by {moved:.4f}")
        if moved < 1e-4:
            break
    return centres


def main():
    parser = argparse.ArgumentParser(description="Cluster random blobs with k-means.")
    parser.add_argument("--points", type=int, default=200_000)
    parser.add_argument("--clusters", type=int, default=12)
    options = parser.parse_args()

    lt.manual_seed(0)
    truth = 5 * lt.randn(options.clusters, 16)
    points = truth[lt.randint(options.clusters, (options.points,))] + lt.randn(options.points, 16)
    centres = k_means(points, options.clusters)
    miss = squared_distances(truth, centres).amin(1).max().sqrt()
    print(f"every true centre is within {miss:.3f} of one that was found")


if __name__ == "__main__":
    main()
