"""The small real model that tests use, and tiny random ones."""

import asyncio

from test_kit.models import open_model
from test_kit.models.protocol import ModelSpec, Request

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def open_local(model=SMALL_MODEL, **options):
    return open_model(ModelSpec(provider="local", model=str(model), **options))


def request(prompt="Name a fruit.", *, system="You are a helpful assistant.", max_tokens=8, **options):
    return Request(id="call", system=system, prompt=prompt, max_tokens=max_tokens, **options)


def complete_all(model, requests):
    """The reply to each request, or what it raised."""

    async def gather():
        return await asyncio.gather(*map(model.complete, requests), return_exceptions=True)

    return asyncio.run(gather())


def small_tokenizer():
    from transformers import AutoTokenizer

    from test_kit.models.local.download import fetch

    return AutoTokenizer.from_pretrained(fetch(SMALL_MODEL))


def tiny_network(model_type="llama", **options):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "head_dim": 16, "vocab_size": 128}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    tokens = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    # Large weights make attention sharp, so that reading the wrong place changes the result.
    config = AutoConfig.for_model(model_type, **{**sizes, **heads, **tokens, "initializer_range": 0.2, **options})
    torch.manual_seed(0)
    return AutoModelForCausalLM.from_config(config).requires_grad_(False).eval()
