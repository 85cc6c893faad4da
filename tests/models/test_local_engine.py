"""The fast path must compute what transformers computes. Tiny random models make that quick to check."""

import asyncio
import random

import pytest
from support.local_models import complete_all, request, tiny_network

from test_kit.errors import CallFailed, Stopped

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.local

from test_kit.models.local import int8  # noqa: E402
from test_kit.models.local.decoders import PAGED_MODEL_TYPES, PagedDecoder, PlainDecoder  # noqa: E402
from test_kit.models.local.engine import LocalModel  # noqa: E402
from test_kit.models.local.sampling import Sampler  # noqa: E402

BYTES_PER_TOKEN = 2 * 2 * 2 * 16 * 4  # keys and values, layers, heads, width, float32


class NumberChat:
    """Text is the tokens' numbers. The end token is one that a tiny model seldom picks."""

    def __init__(self):
        self.end_tokens = [2]

    def encode(self, system, prompt):
        return [int(word) for word in prompt.split()]

    def decode(self, tokens):
        return " ".join(map(str, tokens))


def run(decoder, requests, chat=None):
    model = LocalModel("tiny", chat or NumberChat(), decoder, None)
    replies = complete_all(model, requests)
    asyncio.run(model.aclose())
    return replies


def overlapping_prompts(lengths):
    draw = random.Random(0)
    stems = [draw.choices(range(3, 128), k=70) for _ in range(2)]
    tokens = [(draw.choice(stems) + draw.choices(range(3, 128), k=300))[:length] for length in lengths]
    return [" ".join(map(str, each)) for each in tokens]


def written_by_transformers(network, prompt, count):
    tokens = torch.tensor([[int(word) for word in prompt.split()]])
    written = network.generate(tokens, attention_mask=torch.ones_like(tokens), max_new_tokens=count, do_sample=False)
    return " ".join(str(token) for token in written[0, tokens.shape[1] :].tolist() if token != 2)


@pytest.mark.parametrize("model_type", PAGED_MODEL_TYPES)
def test_batched_replies_are_those_of_transformers(model_type):
    network = tiny_network(model_type, sliding_window=None)
    prompts = overlapping_prompts([257, 1, 64, 65, 95, 300])
    expected = [written_by_transformers(network, prompt, 6) for prompt in prompts]
    assert PagedDecoder.suits(network)
    replies = run(PagedDecoder(network, 10**6), [request(each, max_tokens=6, temperature=0) for each in prompts])
    assert [reply.text for reply in replies] == expected
    assert any(reply.cached_tokens for reply in replies)


def test_other_architectures_run_on_their_own_attention():
    network = tiny_network("gemma2", sliding_window=16, tie_word_embeddings=False)
    prompts = overlapping_prompts([40, 300])
    assert not PagedDecoder.suits(network)
    replies = run(PlainDecoder(network), [request(each, max_tokens=6, temperature=0) for each in prompts])
    assert [reply.text for reply in replies] == [written_by_transformers(network, each, 6) for each in prompts]


def test_a_full_cache_makes_calls_wait_and_changes_no_reply():
    prompts = overlapping_prompts(random.Random(1).choices(range(20, 150), k=24))
    requests = [request(prompt, max_tokens=10, seed=seed) for seed, prompt in enumerate(prompts)]
    alone = run(PlainDecoder(tiny_network()), requests)
    *crowded, too_big = run(PagedDecoder(tiny_network(), 256 * BYTES_PER_TOKEN), [*requests, request("5 " * 250)])
    assert [reply.text for reply in crowded] == [reply.text for reply in alone]
    assert isinstance(too_big, CallFailed)
    assert "EVIDENTIALITY_LOCAL_CACHE_GB" in too_big.message


def test_guessing_ahead_saves_steps_and_changes_no_reply():
    requests = [request("3 4 5 3 4 3 5 4 4", max_tokens=80, seed=seed, temperature=0.5) for seed in range(3)]
    chat = NumberChat()
    chat.end_tokens = []
    plain = run(PlainDecoder(tiny_network(vocab_size=6)), requests, chat)
    network, steps = tiny_network(vocab_size=6), []
    network.register_forward_hook(lambda *_: steps.append(1))
    guessed = run(PagedDecoder(network, 10**6), requests, chat)
    assert [reply.text for reply in guessed] == [reply.text for reply in plain]
    assert len(steps) < 80


def test_a_reply_stops_at_the_end_of_the_window():
    network = tiny_network(max_position_embeddings=32)
    [reply] = run(PagedDecoder(network, 10**6), [request("5 " * 30, temperature=0)])
    assert (reply.stop, reply.output_tokens) == ("truncated", 2)


def test_thinking_is_not_handed_on():
    chat = NumberChat()
    chat.decode = lambda tokens: "<think>Perhaps 18.</think>Not stated."
    assert run(PlainDecoder(tiny_network()), [request("5")], chat)[0].text == "Not stated."


def test_a_fault_in_the_model_reaches_every_caller():
    def run_out_of_memory(*_):
        raise MemoryError

    network = tiny_network()
    network.register_forward_hook(run_out_of_memory)
    outcomes = run(PagedDecoder(network, 10**6), [request("5"), request("6")])
    assert [type(outcome) for outcome in outcomes] == [Stopped, Stopped]


def test_closing_stops_the_calls_in_flight():
    async def close_early():
        chat = NumberChat()
        chat.end_tokens = []
        model = LocalModel("tiny", chat, PlainDecoder(tiny_network(max_position_embeddings=10**6)), None)
        pending = asyncio.create_task(model.complete(request("5", max_tokens=10**5)))
        await asyncio.sleep(0)
        await model.aclose()
        return await asyncio.gather(pending, model.complete(request("5")), return_exceptions=True)

    assert [type(outcome) for outcome in asyncio.run(close_early())] == [Stopped, Stopped]


@pytest.mark.skipif(not int8.runs_on("cpu"), reason="int8 needs an x86 CPU")
def test_int8_keeps_small_activations_beside_a_huge_one(tmp_path):
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(256, 64)).requires_grad_(False)
    network[0].weight[:, 7] = 0
    inputs = torch.randn(5, 256)
    inputs[:, 7] = 100  # Plain rounding would be out by 23%.
    expected = network(inputs)
    int8.quantize(network, tmp_path)
    assert 0 < (network(inputs) - expected).norm() / expected.norm() < 0.12


def write_greedily(wanted):
    """What the sampler makes of a model that wants these tokens, and always has ending (0) in second place."""
    sampler = Sampler(request(temperature=0), end_tokens=[0])
    for token in wanted:
        logits = torch.full([200], -20.0)
        logits[token], logits[0] = 5, 0
        yield sampler.choose(logits)


def test_a_looping_reply_is_ended_and_never_reworded():
    loop = list(range(1, 11)) * 10
    written = list(write_greedily(loop))
    assert written[: written.index(0)] == loop[: written.index(0)]


def test_repeating_a_closing_note_is_no_loop():
    note = list(range(1, 13))
    reply = [token for claim in range(20, 30) for token in (claim, *note)]
    assert list(write_greedily(reply)) == reply
