"""Finding a model's files, and saying what will be downloaded before it is."""

import json
from pathlib import Path

from test_kit.errors import InputError
from test_kit.terminal import note

OTHER_PROVIDERS = (
    "To use a hosted model instead, which you pay for, pass --provider anthropic or --provider openai with --model."
)

# Repositories also hold ONNX exports, pickles and training logs, often several times the size of the weights.
_WANTED = ["*.json", "model*.safetensors", "*.txt", "*.jinja", "*.model"]
_IN_SUBFOLDERS = ["*/*"]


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
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    with disable_progress_bars():
        files = snapshot_download(model, allow_patterns=_WANTED, ignore_patterns=_IN_SUBFOLDERS, dry_run=True)
    if not any(file.filename.endswith(".safetensors") for file in files):
        raise InputError(
            f"{model} has no safetensors weights. Choose a model that has, or serve this one with Ollama or "
            "llama.cpp and pass --provider openai --base-url URL."
        )
    size = sum(file.file_size or 0 for file in files if file.will_download)
    if size:
        note(f"Downloading {model} ({size / 1e9:.2f} GB) from Hugging Face to {constants.HF_HUB_CACHE}, once.")
        note(f"It runs on this machine, free of charge. Ctrl-C stops the download.\n{OTHER_PROVIDERS}")
    return Path(snapshot_download(model, allow_patterns=_WANTED, ignore_patterns=_IN_SUBFOLDERS))
