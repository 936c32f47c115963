"""From a failing program to a short one that fails in the same way."""

from support.programs.model import NAME, Line


def shrink(lines, fails):
    """Keep making the first simplification under which `fails` holds."""
    tried = set()
    while True:
        for candidate in map(_repaired, _simplifications(lines)):
            sources = tuple(line.source for line in candidate)
            if _weight(candidate) >= _weight(lines) or sources in tried:
                continue
            tried.add(sources)
            if any(source.startswith("yield") for source in sources) and fails(candidate):
                lines = candidate
                break
        else:
            return lines


def _weight(lines):
    return len(lines), sum(len(NAME.findall(line.source)) for line in lines)


def _simplifications(lines):
    """Smaller programs, the boldest first."""
    yield _without_unused(lines)
    for number, line in enumerate(lines):
        if line.observation:
            earlier = [kept for kept in lines[: number + 1] if not kept.source.startswith("yield")]
            name, *_ = NAME.findall(line.source)
            names = dict.fromkeys(NAME.findall(" ".join(kept.source for kept in earlier)))
            dropped = Line(f"del {', '.join(other for other in names if other != name)}")
            yield _without_unused([*earlier, dropped, Line(line.observation)])
    for number, line in reversed(list(enumerate(lines))):
        before, after = lines[:number], lines[number + 1 :]
        if line.stand_in:
            fresh = Line(line.stand_in, None, line.observation)
            yield _without_unused([*before, fresh, *after])
        yield _without_unused(before + after)
        yield before + after


def _lists_names(line):
    return line.source.startswith(("del ", "realize("))


def _without_unused(lines):
    """Without the definitions that nothing reads."""
    read, kept = set(), []
    for line in reversed(lines):
        names = NAME.findall(line.source)
        if line.observation and names[0] not in read:
            continue
        if not _lists_names(line):
            read.update(names)
        kept.append(line)
    return kept[::-1]


def _repaired(lines):
    """Without the mentions of names that are no longer defined."""
    defined, kept = set(), []
    for line in lines:
        names = NAME.findall(line.source)
        if _lists_names(line):
            listed = ", ".join(name for name in names if name in defined)
            deletes = line.source.startswith("del ")
            if listed:
                kept.append(Line(f"del {listed}" if deletes else f"realize(T, {listed})"))
            if deletes:
                defined.difference_update(names)
        elif defined.issuperset(names[1:] if line.observation else names):
            defined.update(names)
            kept.append(line)
    return kept
