"""One module for each provider, each with an `open_model(spec)`, behind one small protocol."""

from importlib import import_module
from pathlib import Path

from test_kit.models.protocol import Model, ModelSpec


def open_model(spec: ModelSpec, *, batch_state: Path | None = None) -> Model:
    """Get a provider ready, or raise `InputError` before any call is paid for."""
    model: Model = import_module(f"test_kit.models.{spec.provider}").open_model(spec)
    return model
