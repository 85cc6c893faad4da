"""Finding a model's files, and saying what will be downloaded before it is."""

import json
from fnmatch import fnmatch
from pathlib import Path

from test_kit.errors import InputError
from test_kit.terminal import note

OTHER_PROVIDERS = (
    "To use a hosted model instead, which you pay for, pass --provider anthropic or --provider openai with --model."
)

# Repositories also hold ONNX exports, pickles and training logs, often several times the size of the weights.
_WANTED = ["config.json", "generation_config.json", "model*.safetensors*", "*token*.json", "vocab.*", "merges.txt"]
_WANTED += ["chat_template.*", "*.model"]


def fetch(model: str) -> Path:
    """The folder that holds `model`. One that is already here is found without the network."""
    path = Path(model).expanduser()
    if path.is_dir():
        return path
    if path.is_absolute() or path.exists() or model.startswith("."):
        raise InputError(f"{model} is not a folder. Give --model a Hugging Face id, or the folder with config.json.")
    try:
        return _cached(model) or _download(model)
    except InputError:
        raise
    except Exception as error:  # The hub's client lets through its own errors, its transport's and the disk's.
        raise InputError(
            f"Cannot get the model {model!r} from Hugging Face: {first_line(error)}\n"
            "Check the name and the connection; a gated model needs `hf auth login`. "
            f"--model also takes a folder.\n{OTHER_PROVIDERS}"
        ) from error


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _cached(model: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(model, "config.json")
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    needed = {"tokenizer.json", "tokenizer_config.json"}
    index = folder / "model.safetensors.index.json"
    if index.exists():
        needed.update(json.loads(index.read_text(encoding="utf-8"))["weight_map"].values())
    else:
        needed.add("model.safetensors")
    return folder if all((folder / name).exists() for name in needed) else None


def _download(model: str) -> Path:
    """File by file, as transformers does: `snapshot_download` needs a listing that some mirrors do not serve."""
    import huggingface_hub as hub

    listed = (file.rfilename for file in hub.model_info(model).siblings or ())
    names = [name for name in listed if "/" not in name and any(fnmatch(name, wanted) for wanted in _WANTED)]
    weights = [name for name in names if name.endswith(".safetensors")]
    if not weights:
        raise InputError(
            f"{model} has no safetensors weights. Choose a model that has, or serve this one with Ollama or "
            "llama.cpp and pass --provider openai --base-url URL."
        )
    missing = [name for name in weights if not isinstance(hub.try_to_load_from_cache(model, name), str)]
    if size := sum(hub.get_hf_file_metadata(hub.hf_hub_url(model, name)).size or 0 for name in missing):
        note(f"Downloading {model} ({size / 1e9:.2f} GB) from Hugging Face to {hub.constants.HF_HUB_CACHE}, once.")
        note(f"It runs on this machine, free of charge. Ctrl-C stops the download.\n{OTHER_PROVIDERS}")
    # The weights come last, so that `_cached` does not take a stopped download for a whole one.
    paths = [hub.hf_hub_download(model, name) for name in sorted(names, key=weights.__contains__)]
    return Path(paths[-1]).parent
