"""Say what a photograph shows with ResNet-18, on lazyt or on torch. Needs the `models` extra.

python examples/classify_image.py photo.jpg --backend lazyt
"""

import argparse
import importlib
import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from matplotlib import cbook
from PIL import Image, ImageOps
from safetensors.numpy import load_file

MODEL = "timm/resnet18.a1_in1k"
LABELS = "microsoft/resnet-50"  # its configuration names ImageNet's classes; the model's does not
SAMPLE = cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)


def configuration(repository):
    return json.loads(Path(hf_hub_download(repository, "config.json")).read_text())


def load_image(torch, path):
    """A batch of one image, cropped and normalised as the model expects."""
    expected = configuration(MODEL)["pretrained_cfg"]
    size, margin = expected["input_size"][1:], (1 - expected["crop_pct"]) / 2
    image = ImageOps.fit(Image.open(path).convert("RGB"), size, Image.Resampling.BICUBIC, margin)
    x = torch.tensor(np.asarray(image)) / 255
    x = (x - torch.tensor(expected["mean"])) / torch.tensor(expected["std"])
    return x.permute(2, 0, 1)[None]


class ResNet18:
    def __init__(self, torch):
        """`torch` is the library to run on: torch itself, or lazyt."""
        self.F = torch.nn.functional
        arrays = load_file(hf_hub_download(MODEL, "model.safetensors"))
        self.weights = {name: torch.tensor(array) for name, array in arrays.items()}

    def convolve(self, x, convolution, norm, stride=1):
        weight = self.weights[f"{convolution}.weight"]
        x = self.F.conv2d(x, weight, stride=stride, padding=weight.shape[-1] // 2)
        names = ("running_mean", "running_var", "weight", "bias")
        return self.F.batch_norm(x, *(self.weights[f"{norm}.{name}"] for name in names))

    def block(self, x, name, stride):
        y = self.convolve(x, f"{name}.conv1", f"{name}.bn1", stride).relu()
        y = self.convolve(y, f"{name}.conv2", f"{name}.bn2")
        if stride > 1:
            x = self.convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return (x + y).relu()

    def __call__(self, images):
        x = self.F.max_pool2d(self.convolve(images, "conv1", "bn1", stride=2).relu(), 3, 2, 1)
        for layer in (1, 2, 3, 4):
            x = self.block(x, f"layer{layer}.0", stride=1 if layer == 1 else 2)
            x = self.block(x, f"layer{layer}.1", stride=1)
        return self.F.linear(x.mean((2, 3)), self.weights["fc.weight"], self.weights["fc.bias"])


def main():
    parser = argparse.ArgumentParser(description="Classify a photograph with ResNet-18.")
    parser.add_argument("image", nargs="?", default=SAMPLE, help="default: a sample portrait")
    parser.add_argument("--backend", choices=["lazyt", "torch"], default="lazyt")
    options = parser.parse_args()

    torch = importlib.import_module(options.backend)
    logits = ResNet18(torch)(load_image(torch, options.image))
    best = logits[0].softmax(0).topk(5)
    labels = configuration(LABELS)["id2label"]
    for probability, index in zip(best.values.tolist(), best.indices.tolist(), strict=True):
        print(f"{probability:6.1%}  {labels[str(index)]}")


if __name__ == "__main__":
    main()
