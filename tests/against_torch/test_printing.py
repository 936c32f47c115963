import numpy as np
import pytest
import torch

import lazyt

SHAPES = [(), (0,), (2, 0), (5,), (43,), (3, 17), (2, 3, 2), (1200,), (40, 40), (7, 2, 100)]
DTYPES = ["bool", "uint8", "int64", "float16", "float32", "float64", "complex64", "complex128"]
OPTIONS = [
    {},
    {"profile": "short"},
    {"precision": 7, "linewidth": 40, "threshold": 10, "edgeitems": 1},
    {"sci_mode": True},
    {"sci_mode": False},
]


@pytest.fixture(params=OPTIONS, ids=str)
def _options(request):
    for library in (torch, lazyt):
        library.set_printoptions(**request.param)
    yield
    for library in (torch, lazyt):
        library.set_printoptions(profile="default")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.usefixtures("_options")
def test_tensors_print_as_in_torch(dtype):
    rng = np.random.default_rng(0)
    for shape in SHAPES:
        plain = rng.normal(size=shape) + 1j * rng.normal(size=shape)
        special = rng.choice([0, np.nan, -np.inf, 2, -0.0], shape)
        for values in (plain, plain * 1e-6, np.round(plain * 50), plain * 1e9, special, plain * 0):
            array = np.asarray(values).astype(dtype)
            assert repr(lazyt.tensor(array)).replace("lazyt", "torch") == repr(torch.tensor(array))
