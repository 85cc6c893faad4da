"""What goes wrong when a local model is opened gets one clear message."""

import sys
from types import SimpleNamespace

import pytest
from support.local_models import open_local, small_tokenizer, tiny_network

from test_kit.errors import InputError


def test_a_missing_extra_names_the_fix(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"(?s)torch.*pip install '\.\[local\]'.*--provider"):
        open_local()


@pytest.mark.local
class TestWithTheExtra:
    @pytest.fixture(autouse=True)
    def _extra(self):
        pytest.importorskip("transformers")

    @pytest.mark.parametrize(("name", "value"), [("PRECISION", "int3"), ("DEVICE", "abacus"), ("CACHE_GB", "nan")])
    def test_a_bad_setting_is_named(self, monkeypatch, name, value):
        monkeypatch.setenv(f"EVIDENTIALITY_LOCAL_{name}", value)
        with pytest.raises(InputError, match=f"EVIDENTIALITY_LOCAL_{name} is '{value}'"):
            open_local()

    def test_a_folder_that_is_missing_or_holds_no_model(self, tmp_path):
        with pytest.raises(InputError, match="is not a folder"):
            open_local(tmp_path / "absent")
        with pytest.raises(InputError, match="Cannot load"):
            open_local(tmp_path)

    def test_a_model_that_cannot_chat(self, tmp_path):
        tokenizer = small_tokenizer()
        tokenizer.chat_template = None
        tokenizer.save_pretrained(tmp_path)
        tiny_network().save_pretrained(tmp_path)
        with pytest.raises(InputError, match="no chat template"):
            open_local(tmp_path)

    def test_missing_weights_are_not_made_up(self, tmp_path):
        small_tokenizer().save_pretrained(tmp_path)
        tiny_network().save_pretrained(tmp_path)
        tiny_network(num_hidden_layers=3).config.save_pretrained(tmp_path)
        with pytest.raises(InputError, match="lacks weights"):
            open_local(tmp_path)

    def test_a_download_is_announced_before_it_starts_and_its_failure_is_explained(self, monkeypatch, capsys):
        said_before = []

        def download(model, name):
            said_before.append(capsys.readouterr())
            raise OSError("The connection was lost.")

        files = [SimpleNamespace(rfilename=name) for name in ("model.safetensors", "onnx/model.safetensors")]
        monkeypatch.setattr("huggingface_hub.model_info", lambda _: SimpleNamespace(siblings=files))
        monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", lambda _: SimpleNamespace(size=3_420_000_000))
        monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
        with pytest.raises(InputError, match=r"example/chat.*connection was lost"):
            open_local("example/chat")
        [(out, err)] = said_before
        assert not out
        assert "example/chat (3.42 GB)" in err
        assert "--provider anthropic" in err
