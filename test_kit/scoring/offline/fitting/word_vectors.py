"""Make the table of word vectors: `python -m test_kit.scoring.offline.fitting.word_vectors`. Needs the `local` extra.

The words, and their order of frequency, are those of two tokenizers. Each is embedded alone by a sentence encoder.
"""

import re
from collections import defaultdict
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from evidentiality.reading.likeness import stem
from test_kit.scoring.offline.meaning import SCALE, VECTORS_FILE

ENCODER = "sentence-transformers/all-mpnet-base-v2"  # Apache-2.0
BY_FREQUENCY = "FacebookAI/roberta-base"  # MIT; it numbers its tokens from the commonest down

_DIMENSIONS = 128
_FORMS = 2  # of each stem, the commonest
_BATCH = 256
_WORD = re.compile("[a-z]{3,}")


def forms_of_stems(encoder_tokenizer: Any) -> dict[str, list[str]]:
    """The stems of ordinary words, commonest first."""
    numbers = AutoTokenizer.from_pretrained(BY_FREQUENCY).get_vocab()
    common = [token[1:] for token in sorted(numbers, key=numbers.__getitem__) if token.startswith("Ġ")]
    names = {word.lower() for word in common} - set(common)
    rarer = encoder_tokenizer.get_vocab()
    forms: dict[str, list[str]] = defaultdict(list)
    for word in dict.fromkeys([*common, *sorted(rarer.keys() - names, key=rarer.__getitem__)]):
        if _WORD.fullmatch(word) and len(forms[stem(word)]) < _FORMS:
            forms[stem(word)].append(word)
    return forms


@torch.inference_mode()
def embed(words: list[str], tokenizer: Any) -> dict[str, NDArray[np.float32]]:
    encoder = AutoModel.from_pretrained(ENCODER)
    by_length = defaultdict(list)  # so that no batch is padded
    for word, tokens in zip(words, tokenizer(words)["input_ids"], strict=True):
        by_length[len(tokens)].append((word, tokens))
    vectors: dict[str, NDArray[np.float32]] = {}
    for group in by_length.values():
        for start in range(0, len(group), _BATCH):
            batch, rows = zip(*group[start : start + _BATCH], strict=True)
            pooled = encoder(torch.tensor(rows)).last_hidden_state.mean(1)
            vectors.update(zip(batch, torch.nn.functional.normalize(pooled).numpy(), strict=True))
    return vectors


def reduce(vectors: NDArray[np.float32]) -> NDArray[np.int8]:
    """Whiten them. The strongest directions only say what kind of word it is, and would make all verbs alike."""
    whitened = np.linalg.svd(vectors - vectors.mean(0), full_matrices=False)[0][:, :_DIMENSIONS]
    reduced: NDArray[np.int8] = np.round(SCALE * whitened / np.linalg.norm(whitened, axis=1)[:, None]).astype(np.int8)
    return reduced


def main() -> None:
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    forms = forms_of_stems(tokenizer)
    embedded = embed([word for words in forms.values() for word in words], tokenizer)
    vectors = reduce(np.array([np.mean([embedded[word] for word in words], axis=0) for words in forms.values()]))
    np.savez_compressed(VECTORS_FILE, stems=np.frombuffer(" ".join(forms).encode(), dtype=np.uint8), vectors=vectors)
    print(f"Wrote {len(forms):,} stems to {VECTORS_FILE.name}. Now fit the weights again.")


if __name__ == "__main__":
    main()
