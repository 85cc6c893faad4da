"""Running an entailment model. Importing this module loads torch."""

from typing import Any

import torch
import transformers

from test_kit.errors import InputError
from test_kit.models.local.download import fetch, first_line

MAX_TOKENS = 1536

# The three-way form in which FLAN was taught entailment. A yes-or-no question lets invented details through.
_PROMPT = (
    "Premise: {quote}\n\nHypothesis: {claim}\n\nDoes the premise entail the hypothesis?\n\n"
    "OPTIONS:\n- yes\n- it is not possible to tell\n- no"
)
_FIRST_WORDS = ("yes", "it", "no")
_CLASSES = ("entailment", "neutral", "contradiction")


class EntailmentModel:
    def __init__(self, name: str) -> None:
        folder = fetch(name)
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            classes = {str(label).lower(): int(index) for index, label in (config.id2label or {}).items()}
            self._is_classifier = set(_CLASSES) <= set(classes)
            kind: Any
            if self._is_classifier:
                kind = transformers.AutoModelForSequenceClassification
                self._outputs = [classes[label] for label in _CLASSES]
            elif config.model_type == "t5":
                kind = transformers.AutoModelForSeq2SeqLM
                self._outputs = [self._tokenizer(word).input_ids[0] for word in _FIRST_WORDS]
            else:
                raise ValueError(f"it is neither a FLAN-T5 nor a classifier with the labels {', '.join(_CLASSES)}")
            network, loaded = kind.from_pretrained(
                folder, dtype=self._dtype(), use_safetensors=True, trust_remote_code=False, output_loading_info=True
            )
            if loaded["missing_keys"]:  # they would be filled with random numbers
                raise ValueError(f"it lacks weights such as {min(loaded['missing_keys'])}")
            self._network = network.to(self._device).eval()
        except Exception as error:  # a damaged or foreign model fails in many ways
            cause = first_line(error)
            raise InputError(f"Cannot load {name} as an entailment model: {cause}. Choose another --model.") from error

    def _dtype(self) -> torch.dtype:
        if self._device == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
        return torch.bfloat16 if native else torch.float32

    def read(self, quote: str, claim: str) -> list[float] | None:
        """The probabilities of entailment, neither and contradiction; None if the pair is too long to be read whole."""
        if self._is_classifier:
            inputs = self._tokenizer(quote, claim, return_tensors="pt", verbose=False)
            limit = min(MAX_TOKENS, self._tokenizer.model_max_length)
        else:
            inputs = self._tokenizer(_PROMPT.format(quote=quote, claim=claim), return_tensors="pt", verbose=False)
            inputs["decoder_input_ids"] = torch.tensor([[self._network.config.decoder_start_token_id]])
            limit = MAX_TOKENS
        if inputs["input_ids"].shape[1] > limit:
            return None
        with torch.inference_mode():
            logits = self._network(**inputs.to(self._device)).logits.flatten()
        probabilities: list[float] = logits[self._outputs].float().softmax(0).tolist()
        return probabilities
