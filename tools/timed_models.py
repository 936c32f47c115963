"""What tools/bench-models times. Each contender loads this file with its own library as `torch`."""

import runpy
from pathlib import Path

import torch

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
text = runpy.run_path(str(EXAMPLES / "generate_text.py"))
images = runpy.run_path(str(EXAMPLES / "classify_image.py"))

language_model = text["GPT2"](torch)
prompt = text["load_tokenizer"]().encode(text["PROMPT"]).ids
classifier = images["ResNet18"](torch)


def distilgpt2_32_tokens():
    return torch.tensor([token for token, _ in language_model.generate(prompt, 32)])


def resnet18(batch):
    return classifier(batch)
