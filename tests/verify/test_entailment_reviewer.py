import pytest

from test_kit.errors import InputError
from test_kit.verify import EntailmentReviewer, Pair
from test_kit.verify.claims.entailment import weigh

QUOTE = "Ana Ruiz says that the depot holds 41 tonnes of rice."
SURE, UNSURE = (0.98, 0.01, 0.01), (0.15, 0.84, 0.01)


@pytest.mark.parametrize(
    ("claim", "reading", "answer"),
    [
        ("The depot holds 41,000 kg of rice.", SURE, "SUPPORTS"),
        ("The depot holds about 40 tonnes of rice.", SURE, "SUPPORTS"),
        ("The depot holds 47 tonnes of rice.", SURE, "INSUFFICIENT"),
        ("The depot holds 41 kg of rice.", SURE, "INSUFFICIENT"),
        ("The depot holds rice.", UNSURE, "SUPPORTS"),
        ("The depot holds rice from Peru.", UNSURE, "INSUFFICIENT"),
        ("The rice holds the depot.", (0.01, 0.98, 0.01), "INSUFFICIENT"),
        ("The depot holds no rice.", (0.3, 0.1, 0.6), "INSUFFICIENT"),
        ("The depot holds no rice.", (0.01, 0.01, 0.98), "CONTRADICTS"),
    ],
)
def test_figures_and_words_are_weighed_with_the_models_reading(claim, reading, answer):
    assert weigh(Pair(claim, QUOTE), *reading) == answer


@pytest.mark.local
def test_a_real_model_reads_a_long_quote_and_leaves_an_overlong_claim_unscored(tmp_path):
    pytest.importorskip("transformers")
    long_quote = "It rained on the hills again. " * 100 + QUOTE
    pairs = [Pair(QUOTE, long_quote), Pair("The depot was sold.", QUOTE), Pair("rice " * 200, QUOTE)]
    first, second, third = EntailmentReviewer(model="google/flan-t5-small").review(pairs)
    assert (first, third) == ("SUPPORTS", None)
    assert second in ("INSUFFICIENT", "CONTRADICTS")
    with pytest.raises(InputError, match="Cannot load"):
        EntailmentReviewer(model=str(tmp_path)).review(pairs)
