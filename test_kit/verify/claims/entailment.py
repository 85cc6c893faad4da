"""The local reviewer: an entailment model's reading of a pair, weighed with the figures, names and words in it."""

import math
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from evidentiality.text.figures import Figure, find_figures, is_rounding
from evidentiality.text.sentences import split_sentences
from evidentiality.text.words import content_words, coverage
from test_kit.errors import InputError
from test_kit.verify.claims.reviewers import Pair, Review

ENTAILMENT_MODEL = "google/flan-t5-large"
MAX_QUOTE_WORDS, MAX_CLAIM_WORDS, MAX_TOKENS = 500, 150, 1536

# The three-way form in which FLAN was taught entailment. A yes-or-no question lets invented details through.
_PROMPT = (
    "Premise: {quote}\n\nHypothesis: {claim}\n\nDoes the premise entail the hypothesis?\n\n"
    "OPTIONS:\n- yes\n- it is not possible to tell\n- no"
)
_FIRST_WORDS = {"entailment": "yes", "neutral": "it", "contradiction": "no"}

# Log-odds, chosen for the default model on the tuning half in tests/benchmarks/bench_reviewer.py.
_ALL_WORDS_SHARED, _MISSING_DATE, _MISSING_NAME, _NEEDED = 6.0, 1.5, 1.0, 2.3
_LEAST_FROM_THE_MODEL = -2.5  # below this, no share of words is enough
_SURE_OF_CONTRADICTION = 0.85  # high, since one contradiction rejects a report


class EntailmentReviewer:
    """Runs in this process, with no key. `model` is a hub id or a folder: a FLAN-T5, or a three-way NLI classifier."""

    def __init__(self, *, model: str = ENTAILMENT_MODEL) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise InputError("The entailment reviewer needs the `local` extra. Run: pip install '.[local]'")
        self.name = model

    def review(self, pairs: Sequence[Pair]) -> list[Review | None]:
        return [self._review(pair) for pair in pairs]

    def _review(self, pair: Pair) -> Review | None:
        """None for a pair that is too long to be read whole."""
        import torch

        network, tokenizer, outputs = self._loaded
        if network.can_generate():
            prompt = _PROMPT.format(quote=_relevant_part(pair), claim=pair.claim)
            inputs, limit = tokenizer(prompt, return_tensors="pt", verbose=False), MAX_TOKENS
            inputs["decoder_input_ids"] = torch.tensor([[network.config.decoder_start_token_id]])
        else:
            inputs = tokenizer(_relevant_part(pair), pair.claim, return_tensors="pt", verbose=False)
            limit = min(MAX_TOKENS, tokenizer.model_max_length)
        if inputs["input_ids"].shape[1] > limit or len(pair.claim.split()) > MAX_CLAIM_WORDS:
            return None
        with torch.inference_mode():
            logits = network(**inputs.to(network.device)).logits.flatten()
        return weigh(pair, *logits[outputs].float().softmax(0).tolist())

    @cached_property
    def _loaded(self) -> tuple[Any, Any, list[int]]:
        """The network, its tokenizer, and which of its outputs stand for the three answers."""
        import torch
        import transformers

        from test_kit.models.local.download import fetch, first_line

        folder, on_gpu = fetch(self.name), torch.cuda.is_available()
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        on_cpu = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
        halved = torch.cuda.is_bf16_supported(including_emulation=False) if on_gpu else on_cpu
        options = {"dtype": torch.bfloat16 if halved else torch.float32, "use_safetensors": True}
        try:
            config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
            tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            classes = {str(label).lower(): int(index) for index, label in (config.id2label or {}).items()}
            kind: Any = transformers.AutoModelForSequenceClassification
            if config.model_type == "t5" and "entailment" not in classes:
                kind = transformers.AutoModelForSeq2SeqLM
                classes = {label: tokenizer(word).input_ids[0] for label, word in _FIRST_WORDS.items()}
            if not classes.keys() >= _FIRST_WORDS.keys():
                raise ValueError(f"it is neither a FLAN-T5 nor a classifier with the labels {', '.join(_FIRST_WORDS)}")
            network, loaded = kind.from_pretrained(folder, trust_remote_code=False, output_loading_info=True, **options)
            if loaded["missing_keys"]:  # they would be filled with random numbers
                raise ValueError(f"it lacks weights such as {min(loaded['missing_keys'])}")
            return network.to("cuda" if on_gpu else "cpu").eval(), tokenizer, [classes[name] for name in _FIRST_WORDS]
        except Exception as error:  # a damaged or foreign model fails in many ways
            raise InputError(f"Cannot load {self.name}: {first_line(error)}. Choose another --model.") from error


def weigh(pair: Pair, entails: float, neutral: float, contradicts: float) -> Review:
    """The answer that follows from a model's three probabilities."""
    if contradicts >= _SURE_OF_CONTRADICTION:
        return "CONTRADICTS"
    quoted = find_figures(pair.quote)
    missing = [figure for figure in find_figures(pair.claim) if not any(_agrees(figure, each) for each in quoted)]
    # A source often leaves its year to the context. Any other figure has to be there.
    if any(not figure.date for figure in missing) or contradicts > 0.5:
        return "INSUFFICIENT"

    odds = math.log((entails + 1e-9) / (neutral + contradicts + 1e-9))
    words = content_words(pair.quote)
    names = content_words(" ".join(word for word in pair.claim.split()[1:] if word.strip("\"'“‘(")[:1].isupper()))
    score = odds + _ALL_WORDS_SHARED * coverage(content_words(pair.claim), words)
    score -= _MISSING_DATE * bool(missing) + _MISSING_NAME * min(2, len(names - words))
    return "SUPPORTS" if score > _NEEDED and odds > _LEAST_FROM_THE_MODEL else "INSUFFICIENT"


def _agrees(claimed: Figure, quoted: Figure) -> bool:
    one_has_no_unit = "count" in (claimed.dimension, quoted.dimension)  # "aged 31" and "31-year-old"
    return is_rounding(claimed, quoted) or (one_has_no_unit and claimed.amount == quoted.amount != 0)


def _relevant_part(pair: Pair) -> str:
    """The quote on one line; of a long one, the sentences most like the claim, in their order."""
    if len(words := pair.quote.split()) <= MAX_QUOTE_WORDS:
        return " ".join(words)
    wanted, kept, room = content_words(pair.claim), [], MAX_QUOTE_WORDS
    for sentence in sorted(split_sentences(pair.quote), key=lambda one: -len(wanted & content_words(one.text))):
        if room > 0:
            kept.append((sentence.start, " ".join(sentence.text.split()[:room])))
            room -= len(sentence.text.split())
    return " ".join(text for _, text in sorted(kept))
