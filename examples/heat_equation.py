"""Heat spreads through an insulated plate.

python examples/heat_equation.py -o heat.png
"""

import argparse

from matplotlib.figure import Figure

import lazyt as lt


def hot_spots(size):
    y, x = lt.meshgrid(lt.linspace(0, 1, size), lt.linspace(0, 1, size), indexing="ij")
    u = lt.where(lt.hypot(x - 0.3, y - 0.35) < 0.15, 100.0, 0.0)
    u[size * 6 // 10 : size * 9 // 10, size * 7 // 10 : size * 8 // 10] = 80
    return u


def step(u):
    p = lt.pad(u, 1, mode="edge")  # no heat crosses the border
    return u + 0.2 * (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * u)


def main():
    parser = argparse.ArgumentParser(description="Heat spreads through an insulated plate.")
    parser.add_argument("--size", type=int, default=256)
    parser.add_argument("--steps", type=int, default=1000, help="between two pictures")
    parser.add_argument("-o", "--output", default="heat.png")
    options = parser.parse_args()

    figure = Figure(figsize=(12, 3), layout="constrained")
    u = hot_spots(options.size)
    for picture, axes in enumerate(figure.subplots(1, 4)):
        for _ in range(options.steps if picture else 0):
            u = step(u)  # only recorded: lazyt runs a long chain by itself, several steps fused
        title = f"step {picture * options.steps}"
        print(f"{title}: mean {u.mean():.3f}, hottest {u.max():.3f}")
        image = axes.imshow(u.numpy(), vmin=0, vmax=100, cmap="inferno")
        axes.set(title=title, xticks=[], yticks=[])
    figure.colorbar(image, label="temperature")
    figure.savefig(options.output)
    print(f"wrote {options.output}")


if __name__ == "__main__":
    main()
