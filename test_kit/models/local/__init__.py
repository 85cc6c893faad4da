"""The `local` provider: a chat model run in this process with transformers. It needs no key and costs nothing."""

from importlib.util import find_spec

from test_kit.errors import InputError
from test_kit.models.local.download import OTHER_PROVIDERS, fetch
from test_kit.models.local.settings import LocalSettings, choose_wait_policy
from test_kit.models.protocol import Model, ModelSpec

__all__ = ["open_model"]


def open_model(spec: ModelSpec) -> Model:
    """Load `spec.model`, a Hugging Face id or a folder, downloading it first if need be."""
    missing = [name for name in ("torch", "transformers", "llguidance") if find_spec(name) is None]
    if missing:
        raise InputError(
            f"The local provider needs the `local` extra (missing: {', '.join(missing)}). "
            f"In the project's folder, run: pip install '.[local]'\n{OTHER_PROVIDERS}"
        )
    if spec.base_url:
        raise InputError("The local provider runs in this process. To reach --base-url, add --provider openai.")
    settings = LocalSettings.from_environment()
    folder = fetch(spec.model)

    choose_wait_policy()
    from test_kit.models.local.loading import load

    return load(spec, folder, settings)
