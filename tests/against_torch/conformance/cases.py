"""A case is one sample in one form. Running it gives None, or how lazyt differs from torch."""

import random
import re
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

import lazyt
from against_torch.conformance import compare
from against_torch.conformance.catalog import Form, dtypes_of, forms_of
from against_torch.conformance.convert import copy_arguments, is_expressible, map_leaves, to_torch

SEED = 1234
SUBSET_SAMPLES_PER_DTYPE = 4
ROUNDING = "as near as torch to the float64 answer"
MISSING_IN_TORCH = re.compile("not implemented|not supported|does not support|doesn't support")


class NotApplicable(Exception):
    """torch itself has no answer to a sample in this form."""


@dataclass
class Case:
    info: Any
    form: Form
    sample: Any
    must_raise: bool = False

    @property
    def arguments(self):
        return [self.sample.input, *self.sample.args], dict(self.sample.kwargs)

    def __str__(self):
        args, kwargs = map_leaves(describe, self.arguments)
        words = [*map(str, args), *(f"{key}={value}" for key, value in kwargs.items())]
        text = ", ".join(words).replace("'", "").replace("torch.", "")
        return f"{'error' if self.must_raise else self.form.kind} {self.form.name}({text})"


def describe(leaf):
    if not isinstance(leaf, torch.Tensor):
        return leaf
    strides = "" if leaf.is_contiguous() else f"@{list(leaf.stride())}"
    return f"{leaf.dtype}{list(leaf.shape)}{strides}"


def cases_of(info, everything):
    """All samples in all forms, or a seeded few per dtype, each in two forms; then the errors."""
    forms = forms_of(info)
    for dtype in dtypes_of(info):
        chooser = random.Random(f"{info.full_name} {dtype}")
        samples = generate(info.sample_inputs_func, info, "cpu", dtype, False)
        if not everything:
            samples = chooser.sample(samples, min(len(samples), SUBSET_SAMPLES_PER_DTYPE))
        for sample in filter(is_usable, samples):
            others = forms[1:] if everything else chooser.sample(forms[1:], min(1, len(forms) - 1))
            yield from (Case(info, form, sample) for form in [forms[0], *others])
    if info.error_inputs_func:
        samples = [error.sample_input for error in generate(info.error_inputs_func, info, "cpu")]
        yield from (Case(info, forms[0], s, must_raise=True) for s in samples if is_usable(s))


def generate(generator, *arguments):
    """What one of an OpInfo's generators yields. Its own methods reseed for each item, slowly."""
    torch.default_generator.manual_seed(SEED)
    random.seed(SEED)
    np.random.seed(SEED)
    with warnings.catch_warnings(action="ignore"):
        return list(generator(*arguments))


def is_usable(sample):
    return is_expressible([sample.input, sample.args, sample.kwargs])


def call(case, library, arguments, out=None):
    """The result of the case's form, which must be the tensor that it was asked to write."""
    args, kwargs = copy_arguments(arguments, library)
    if out is not None:
        kwargs["out"] = copy_arguments(out, library)
    with warnings.catch_warnings(action="ignore"):
        result = case.form.call(library, *args, **kwargs)
    if case.form.kind == "inplace":
        assert result is args[0], "an in-place form must return its input"
    elif isinstance(out, torch.Tensor):
        assert result is kwargs["out"], "the result must be `out`"
    elif out is not None:
        assert all(a is b for a, b in zip(result, kwargs["out"], strict=True)), "must be `out`"
    return result


def blank_like(result):
    """Targets for `out=`, holding values that a forgotten write would leave behind."""
    if isinstance(result, torch.Tensor):
        return torch.full(result.shape, 113).to(result.dtype)
    if isinstance(result, tuple):
        return tuple(map(blank_like, result))
    raise NotApplicable


def ask_torch(case):
    """The targets for `out=`, if any, and torch's result or the exception that lazyt must match."""
    out = None
    try:
        if case.form.kind == "out":
            out = blank_like(call(case, torch, case.arguments))
        result = call(case, torch, case.arguments, out)
    except Exception as error:
        # A write that can't hold its result is an error; a gap in torch's kernels is not.
        refused = case.form.kind == "inplace" and type(error) is RuntimeError
        if case.must_raise or (refused and not MISSING_IN_TORCH.search(str(error))):
            return out, error
        raise NotApplicable from error
    if case.must_raise:
        raise NotApplicable
    return out, result


def difference(case):
    out, expected = ask_torch(case)
    try:
        result = call(case, lazyt, case.arguments, out)
        actual = to_torch(result)
    except Exception as error:
        if isinstance(expected, Exception) and is_same_type(error, expected):
            return None
        wanted = f", not {summary(expected)}" if isinstance(expected, Exception) else ""
        return f"raised {summary(error)}{wanted}"
    if isinstance(expected, Exception):
        return f"did not raise {summary(expected)}"
    fields = getattr(expected, "__match_args__", ())
    if any(getattr(result, field, None) is not result[i] for i, field in enumerate(fields)):
        return f"the result's fields are not {fields}"
    try:
        compare.assert_agree(case.info, case.sample, actual, expected)
    except AssertionError as error:
        return f"{ROUNDING if is_rounding(case, actual, expected) else 'wrong'}: {summary(error)}"
    return None


def is_same_type(error, expected):
    if isinstance(expected, torch.linalg.LinAlgError):
        return isinstance(error, lazyt.linalg.LinAlgError)
    return isinstance(error, type(expected))


def is_rounding(case, actual, expected):
    try:
        compare.assert_same_kind(actual, expected)
        exact = call(case, torch, compare.widen(list(case.arguments)))
    except (AssertionError, RuntimeError):
        return False
    return compare.is_as_accurate(case.info, actual, expected, exact)


def summary(error):
    return f"{type(error).__name__}: {' '.join(str(error).split())[:220]}"
