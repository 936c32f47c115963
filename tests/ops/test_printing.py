import pytest

import lazyt as lt


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (lambda: lt.tensor(3), "tensor(3)"),
        (lambda: lt.tensor([True, False]), "tensor([ True, False])"),
        (lambda: lt.tensor([1.0, -20.0, lt.nan]), "tensor([  1., -20.,  nan])"),
        (lambda: lt.tensor([0.5, 2]).half(), "tensor([0.5000, 2.0000], dtype=lazyt.float16)"),
        (lambda: lt.tensor([1e-5, 1]), "tensor([1.0000e-05, 1.0000e+00])"),
        (lambda: lt.tensor([1 - 0.5j]), "tensor([1.-0.5000j])"),
        (lambda: lt.zeros(0, 2).long(), "tensor([], size=(0, 2), dtype=lazyt.int64)"),
        (lambda: lt.arange(2).reshape(2, 1, 1), "tensor([[[0]],\n\n        [[1]]])"),
        (lambda: lt.arange(2000), "tensor([   0,    1,    2,  ..., 1997, 1998, 1999])"),
    ],
)
def test_text(make, text):
    assert repr(make()) == str(make()) == text


def test_options():
    try:
        lt.set_printoptions(precision=1, linewidth=20, sci_mode=False)
        assert repr(lt.tensor([1e-5, 0.5, 2])) == "tensor([0.0, 0.5,\n        2.0])"
    finally:
        lt.set_printoptions(profile="default")
    assert repr(lt.tensor(0.5)) == "tensor(0.5000)"
