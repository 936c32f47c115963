"""The example models give the answers of torch and of `transformers`. They download weights."""

import numpy as np
import pytest
import torch

import lazyt
from support.examples import load_example, run_example

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def text():
    return load_example("generate_text")


@pytest.fixture(scope="module")
def prompt(text):
    return text.load_tokenizer().encode(text.PROMPT).ids


def test_distilgpt2_equals_transformers(text, prompt):
    from transformers import GPT2LMHeadModel

    expected = GPT2LMHeadModel.from_pretrained(text.MODEL).generate(
        torch.tensor([prompt]),
        max_new_tokens=32,
        do_sample=False,
        output_logits=True,
        return_dict_in_generate=True,
    )
    tokens, logits = zip(*text.GPT2(lazyt).generate(prompt, 32), strict=True)
    assert list(tokens) == expected.sequences[0, len(prompt) :].tolist()
    got = np.stack([row.numpy() for row in logits])
    np.testing.assert_allclose(got, torch.cat(expected.logits).numpy(), rtol=0, atol=1e-3)


def test_generation_stops_compiling_after_a_few_tokens(text, prompt):
    # A kernel that an earlier test left on disk counts too.
    stats = [lazyt.stats() for _ in text.GPT2(lazyt).generate(prompt[:-1], 40)]
    kernels = [s.compiles + s.disk_hits for s in stats]
    assert kernels[-1] == kernels[4], kernels


def test_resnet18_equals_the_same_script_on_torch():
    images = load_example("classify_image")
    got, expected = (
        images.ResNet18(library)(images.load_image(library, images.SAMPLE)).numpy()
        for library in (lazyt, torch)
    )
    np.testing.assert_allclose(got, expected, rtol=0, atol=1e-3)


@pytest.mark.parametrize("backend", ["lazyt", "torch"])
def test_the_scripts_run_on_either_library(backend):
    assert "military uniform" in run_example("classify_image", "--backend", backend)
    story = run_example(
        "generate_text", "The United States of", "--tokens", 1, "--backend", backend
    )
    assert story.startswith("The United States of America")
