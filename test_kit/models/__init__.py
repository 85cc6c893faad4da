"""One module for each provider, each with an `open_model(spec)`, behind one small protocol."""

from importlib import import_module
from pathlib import Path

from test_kit.errors import InputError
from test_kit.models.protocol import Model, ModelSpec


def open_model(spec: ModelSpec, *, batch_state: Path | None = None) -> Model:
    """Get a provider ready, or raise `InputError` before any call is paid for.

    With `batch_state`, calls go through the provider's batch endpoint, and that file remembers what was submitted.
    """
    if batch_state and spec.provider not in ("anthropic", "openai"):
        raise InputError(f"The {spec.provider} provider has no batch endpoint. Drop --batch.")
    if spec.constrained and not _takes_grammar(spec):
        raise InputError(
            f"The `forced` arm needs a grammar, which the {spec.provider} provider cannot apply as it is set up. Use "
            "--provider local, or --provider openai with --base-url URL and --grammar-server vllm or llama.cpp."
        )
    provider = import_module(f"test_kit.models.{spec.provider}")
    model: Model = provider.open_model(spec, batch_state) if batch_state else provider.open_model(spec)
    return model


def _takes_grammar(spec: ModelSpec) -> bool:
    if spec.provider == "openai":
        return bool(spec.base_url and spec.grammar_server)
    return spec.provider == "local"
