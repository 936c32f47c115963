"""Counting how often a jitted function's Python runs."""

import lazyt


def counted(body):
    """The jitted function, and a list that grows each time the body runs."""
    calls = []

    def function(*args, **kwargs):
        calls.append(None)
        return body(*args, **kwargs)

    return lazyt.jit(function), calls


def vector(*values):
    return lazyt.tensor(values, dtype=lazyt.float32)
