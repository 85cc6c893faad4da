"""How far int8 moves a model's predictions from those of its published weights.

    python tests/benchmarks/bench_local_precision.py [MODEL]

The text is the long form of the instructions, which is full of labels.
"""

import sys
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from test_kit.models.local import int8
from test_kit.models.local.download import fetch
from test_kit.models.protocol import LOCAL_MODEL


@torch.no_grad()
def main(model: str = LOCAL_MODEL) -> None:
    folder = fetch(model)
    text = (Path(__file__).parents[2] / "instructions" / "full.md").read_text(encoding="utf-8")
    tokens = AutoTokenizer.from_pretrained(folder).encode(text, return_tensors="pt")
    network = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    published = network(tokens).logits[0, :-1].float().log_softmax(-1)
    int8.quantize(network, folder)
    rounded = network(tokens).logits[0, :-1].float().log_softmax(-1)

    print(f"tokens             {len(published)}")
    print(f"same first choice  {(published.argmax(-1) == rounded.argmax(-1)).float().mean():.1%}")
    print(f"KL divergence      {(published.exp() * (published - rounded)).sum(-1).mean():.4f} nats a token")
    for name, predictions in (("float32", published), ("int8", rounded)):
        print(f"perplexity         {torch.nn.functional.nll_loss(predictions, tokens[0, 1:]).exp():.2f} in {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
