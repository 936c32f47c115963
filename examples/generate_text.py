"""Continue a text with DistilGPT2, on lazyt or on torch. Needs the `models` extra.

python examples/generate_text.py "Once upon a time" --tokens 32 --backend lazyt
"""

import argparse
import importlib
import json
import time
from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

MODEL = "distilbert/distilgpt2"
PROMPT = "In the beginning of the nineteenth century, the"


def load_tokenizer():
    return Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))


class GPT2:
    def __init__(self, torch):
        """`torch` is the library to run on: torch itself, or lazyt."""
        self.torch, self.F = torch, torch.nn.functional
        config = json.loads(Path(hf_hub_download(MODEL, "config.json")).read_text())
        self.layers, self.heads, self.width = config["n_layer"], config["n_head"], config["n_embd"]
        self.longest, self.epsilon = config["n_positions"], config["layer_norm_epsilon"]
        arrays = load_file(hf_hub_download(MODEL, "model.safetensors"))
        self.weights = {k.removeprefix("transformer."): torch.tensor(v) for k, v in arrays.items()}

    def parameters(self, name):
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def norm(self, x, name):
        return self.F.layer_norm(x, (self.width,), *self.parameters(name), self.epsilon)

    def linear(self, x, name):
        weight, bias = self.parameters(name)
        return self.torch.addmm(bias, x, weight)

    def attention(self, x, name, cache, start):
        length, end = len(x), start + len(x)
        mixed = self.linear(x, f"{name}.c_attn").view(1, length, 3, self.heads, -1)
        query, key, value = mixed.permute(2, 0, 3, 1, 4).unbind()
        keys, values = cache
        keys[:, :, start:end] = key
        values[:, :, start:end] = value
        # After the prompt, tokens come one at a time, and each may see all that is cached.
        y = self.F.scaled_dot_product_attention(
            query, keys[:, :, :end], values[:, :, :end], is_causal=start == 0
        )
        return self.linear(y.transpose(1, 2).reshape(length, self.width), f"{name}.c_proj")

    def next_logits(self, tokens, caches, start):
        """Scores for what follows `tokens`, which begin at position `start`."""
        embeddings = self.weights["wte.weight"]
        x = embeddings[self.torch.tensor(tokens)]
        x = x + self.weights["wpe.weight"][start : start + len(tokens)]
        for layer, cache in enumerate(caches):
            name = f"h.{layer}"
            x = x + self.attention(self.norm(x, f"{name}.ln_1"), f"{name}.attn", cache, start)
            hidden = self.linear(self.norm(x, f"{name}.ln_2"), f"{name}.mlp.c_fc")
            x = x + self.linear(self.F.gelu(hidden, approximate="tanh"), f"{name}.mlp.c_proj")
        return self.F.linear(self.norm(x[-1], "ln_f"), embeddings)

    def generate(self, prompt, count):
        """Yield the likeliest next token and its logits, `count` times."""
        shape = (1, self.heads, len(prompt) + count, self.width // self.heads)
        caches = [(self.torch.zeros(shape), self.torch.zeros(shape)) for _ in range(self.layers)]
        tokens, start = prompt, 0
        for _ in range(count):
            logits = self.next_logits(tokens, caches, start)
            tokens, start = [logits.argmax().item()], start + len(tokens)
            yield tokens[0], logits


def main():
    parser = argparse.ArgumentParser(description="Continue a text with DistilGPT2.")
    parser.add_argument("prompt", nargs="?", default=PROMPT)
    parser.add_argument("--tokens", type=int, default=32)
    parser.add_argument("--backend", choices=["lazyt", "torch"], default="lazyt")
    options = parser.parse_args()

    tokenizer, model = load_tokenizer(), GPT2(importlib.import_module(options.backend))
    prompt = tokenizer.encode(options.prompt).ids
    if not prompt or not 0 < options.tokens <= model.longest - len(prompt):
        parser.error(f"give a prompt and some --tokens, together at most {model.longest} tokens")
    start = time.perf_counter()
    tokens = [token for token, _ in model.generate(prompt, options.tokens)]
    seconds = time.perf_counter() - start
    print(tokenizer.decode(prompt + tokens))
    print(f"\n{len(tokens)} tokens in {seconds:.2f} s on {options.backend}")


if __name__ == "__main__":
    main()
