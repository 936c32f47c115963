"""Steps that move elements without changing them: views, pads, joins and gathers."""

from math import prod

from support.programs.model import (
    COMPLEX,
    DTYPES,
    INTEGERS,
    NUMBERS,
    require,
    with_extent,
)

TORCH_MODES = ("reflect", "replicate", "circular")


def region(b, shape):
    """The source of a basic index into `shape`, and the shape that it selects."""
    parts, selected = [], []
    for extent in shape:
        if extent and b.chance(0.12):
            parts.append(str(b.details.randrange(-extent, extent)))
            continue
        start, stop, step = 0, extent, 1
        if b.chance(0.55):
            cut = b.rng.randint(0, extent // 2 if b.chance(0.3) else min(2, extent // 2))
            start = b.details.randint(0, cut)
            stop, step = extent - cut + start, b.rng.choice([1, 1, 1, 1, 2, 2, 3])
        bounds = f"{start or ''}:{stop if stop < extent else ''}"
        parts.append(bounds + (f":{step}" if step > 1 else ""))
        selected.append(len(range(start, stop, step)))
    return ", ".join(parts) or "...", tuple(selected)


def indices(b, shape, extent, negative=False):
    """The source of a tensor of positions along an axis, which may repeat."""
    low = -extent if negative else 0
    return f'T.tensor(draw({b.seed()}, {tuple(shape)}, "int64", {low}, {extent - 1}))'


def index(b):
    x = b.pick(rank=1)
    source, shape = region(b, x.shape)
    b.alias(f"{x}[{source}]", shape, x)


def permute(b):
    x = b.pick(rank=2)
    order = b.rng.sample(range(x.rank), x.rank)
    b.alias(f"{x}.permute({order})", [x.shape[axis] for axis in order], x)


def reshape(b):
    x = b.pick(rank=1, filled=True)
    first = b.rng.randrange(x.rank)
    last = b.rng.randint(first + 1, x.rank)
    rest, extents = prod(x.shape[first:last]), []
    for _ in range(b.rng.randint(0, 2)):
        extents.append(b.rng.choice([n for n in range(1, min(rest, 300) + 1) if rest % n == 0]))
        rest //= extents[-1]
    extents.insert(b.rng.randint(0, len(extents)), rest)
    shape = (*x.shape[:first], *extents, *x.shape[last:])
    b.alias(f"{x}.reshape({shape})", shape, x)


def expand(b):
    x = b.pick()
    axis = b.rng.randint(0, x.rank)
    extent = b.extent(min(40, b.largest_size // max(x.size, 1)))
    shape = (*x.shape[:axis], extent, *x.shape[axis:])
    b.alias(f"{x}.unsqueeze({axis}).expand({shape})", shape, x, overlapping=True)


def unfold(b):
    x = b.pick(rank=1, filled=True)
    axis = b.axis(x)
    size, step = b.rng.randint(1, min(5, x.shape[axis])), b.rng.randint(1, 3)
    shape = (*with_extent(x.shape, axis, (x.shape[axis] - size) // step + 1), size)
    b.alias(f"{x}.unfold({axis}, {size}, {step})", shape, x, overlapping=step < size)


def diagonal(b):
    x = b.pick(rank=2, filled=True)
    rows, columns = b.rng.sample(range(x.rank), 2)
    offset = b.rng.randint(0, min(2, x.shape[columns] - 1))
    rest = [extent for axis, extent in enumerate(x.shape) if axis not in (rows, columns)]
    length = min(x.shape[rows], x.shape[columns] - offset)
    b.alias(f"{x}.diagonal({offset}, {rows}, {columns})", (*rest, length), x)


def chunk(b):
    x = b.pick(rank=1, filled=True)
    axis = b.axis(x)
    require(x.shape[axis] > 1)
    half = x.shape[axis] // 2
    for part, extent in enumerate((x.shape[axis] - half, half)):
        b.alias(f"{x}.chunk(2, {axis})[{part}]", with_extent(x.shape, axis, extent), x)


def complex_part(b):
    x = b.pick(COMPLEX)
    dtype = "float32" if x.dtype == "complex64" else "float64"
    b.alias(f"{x}.{b.rng.choice(['real', 'imag'])}", x.shape, x, dtype=dtype)


def copy(b):
    x = b.pick()
    if b.chance(0.5):
        b.alias(f"{x}.contiguous()", x.shape, x)
    else:
        b.move(f"{x}.clone()", x.shape, x)


def reorder(b):
    x = b.pick(rank=1)
    axis = b.axis(x)
    calls = [f"flip({axis})", f"roll({b.details.randint(-9, 9)}, {axis})"]
    if x.rank > 1:
        calls.append(f"{b.rng.choice(['tril', 'triu'])}({b.details.randint(-2, 2)})")
    b.move(f"{x}.{b.rng.choice(calls)}", x.shape, x)


def repeat(b):
    x = b.pick(rank=1)
    axis, count = b.axis(x), b.rng.randint(2, 4)
    counts = with_extent((1,) * x.rank, axis, count)
    call = b.rng.choice([f"repeat({counts})", f"repeat_interleave({count}, {axis})"])
    b.move(f"{x}.{call}", with_extent(x.shape, axis, x.shape[axis] * count), x)


def padded(b, x, widths, mode):
    """`x`, with its last axes padded by torch's `pad`."""
    leading = x.rank - len(widths)
    pairs = zip(x.shape[leading:], widths, strict=True)
    shape = (*x.shape[:leading], *(extent + sum(pair) for extent, pair in pairs))
    flat = tuple(width for pair in widths[::-1] for width in pair)
    if mode == "constant":
        fill, facts = b.scalar(x.dtype)
        source = f"T.nn.functional.pad({x}, {flat}, value={fill})"
        return b.compute(source, shape, x.dtype, x.facts.join(facts))
    require(x.dtype != "bool" and leading <= 2)
    require(all(max(pair) < n for n, pair in zip(x.shape[leading:], widths, strict=True)))
    if leading:
        return b.move(f'T.nn.functional.pad({x}, {flat}, "{mode}")', shape, x)
    return b.move(f'T.nn.functional.pad({x}[None], {flat}, "{mode}")[0]', shape, x)


def torch_pad(b):
    x = b.pick(rank=1, filled=True)
    mode = b.rng.choice(("constant", "constant", *TORCH_MODES))
    widths = []
    for extent in x.shape[-b.rng.randint(1, min(3, x.rank)) :]:
        least = -1 if mode == "constant" and extent > 2 else 0
        most = min(b.rng.choice([2, 2, 5, 20]), extent - (mode != "constant"))
        widths.append((b.rng.randint(least, most), b.rng.randint(least, most)))
    padded(b, x, widths, mode)


def general_pad(b):
    x = b.pick(rank=1, filled=True)
    mode = b.rng.choice(["reflect", "symmetric", "edge", "wrap"])
    limits = [b.rng.choice([0, 0, 2, 3, 12]) for _ in x.shape]
    widths = [(b.rng.randint(0, most), b.rng.randint(0, most)) for most in limits]
    shape = [extent + sum(pair) for extent, pair in zip(x.shape, widths, strict=True)]
    b.move(f'pad(T, {x}, {widths}, "{mode}")', shape, x)


def join(b):
    x = b.pick()
    stacks = not x.rank or b.chance(0.35)
    axis = b.rng.randint(0, x.rank) if stacks else b.axis(x)
    parts, facts = [x], x.facts
    for _ in range(b.rng.choice([1, 1, 1, 2, 3, 6])):
        same = stacks or b.chance(0.5)
        shape = x.shape if same else with_extent(x.shape, axis, b.extent(x.shape[axis] + 2))
        parts.append(b.partner(shape, x.dtype, broadcast=False))
        facts = facts.join(parts[-1].facts)
    b.rng.shuffle(parts)
    if stacks:
        shape = (*x.shape[:axis], len(parts), *x.shape[axis:])
    else:
        shape = with_extent(x.shape, axis, sum(part.shape[axis] for part in parts))
    listed = ", ".join(map(str, parts))
    b.compute(f"T.{'stack' if stacks else 'cat'}([{listed}], {axis})", shape, x.dtype, facts)


def gather(b):
    x = b.pick(rank=1, filled=True)
    axis = b.axis(x)
    extent, count = x.shape[axis], b.extent(2 * x.shape[axis] + 3)
    shape = with_extent(x.shape, axis, count)
    skipped = ":, " * axis
    match b.rng.randrange(4):
        case 0:
            b.move(f"{x}.index_select({axis}, {indices(b, [count], extent)})", shape, x)
        case 1:
            b.move(f"{x}.gather({axis}, {indices(b, shape, extent)})", shape, x)
        case 2:
            bag = (count, b.rng.randint(1, 5))
            positions = indices(b, bag, extent, negative=True)
            b.move(f"{x}[{skipped}{positions}]", with_extent(x.shape, axis, *bag), x)
        case _:
            require(axis + 1 < x.rank)
            both = ", ".join(indices(b, [count], n, True) for n in x.shape[axis : axis + 2])
            b.move(f"{x}[{skipped}{both}]", with_extent(shape, axis + 1), x)


def look_up(b):
    """A gather whose positions are computed by the program."""
    keys = b.pick(NUMBERS, exact=True)
    require(keys.dtype in INTEGERS or (keys.facts.bound < 1e9 and not keys.facts.special))
    rows = b.extent(300)
    row = (b.extent(40),) if b.chance(0.4) else ()
    table = b.partner((rows, *row), b.rng.choice(DTYPES + (keys.dtype,) * 12), broadcast=False)
    source = f"{table}[{keys}.long() % {rows}]"
    # A 0-d position selects a view, as a Python int does.
    (b.move if keys.rank else b.alias)(source, keys.shape + row, table)


STEPS = {
    index: 8,
    permute: 6,
    reshape: 6,
    expand: 2,
    unfold: 3,
    diagonal: 1,
    chunk: 1,
    complex_part: 2,
    copy: 2,
    reorder: 4,
    repeat: 1.5,
    torch_pad: 7,
    general_pad: 3,
    join: 5,
    gather: 4,
    look_up: 1.5,
}
