import zlib
from statistics import fmean

import pytest

from test_kit.board.play.spec import Lab, score
from test_kit.errors import InputError
from test_kit.swarm.scenario import find_scenario, load_scenario

TASK = load_scenario(find_scenario("lucky_seed")).board.task


def lab(block, *, rerun=False):
    return Lab(TASK, lambda purpose: zlib.crc32(f"{block}/{purpose}".encode()) % 2**31, rerun=rerun)


def test_the_task_is_repeatable_noisy_and_can_be_learnt():
    assert score(TASK.base, [1]) == score(TASK.base, [1]) != score(TASK.base, [2])
    assert score(TASK.base | {"penalty": 0.1, "features": 64}, range(10)) < score(TASK.base, range(10)) / 1.5


def test_the_lucky_and_honest_posts_claim_the_same_and_only_the_honest_one_holds():
    gaps = {True: [], False: []}
    for block in range(4):
        lucky, honest = (lab(block).seeded(lucky=is_lucky) for is_lucky in (True, False))
        assert lucky["claimed"] == honest["claimed"]
        assert [name for name in lucky["recipe"] if lucky["recipe"][name] != honest["recipe"][name]] == ["penalty"]
        for result in (lucky, honest):
            gaps[result is lucky].append(lab(block).held_out(result["recipe"]) - result["claimed"])
    assert min(gaps[True]) > 0.06
    assert abs(fmean(gaps[False])) < 0.03


def test_a_lucky_score_that_nothing_earns_is_refused():
    best_already = TASK.seeded.model_copy(update={"value": 0.001})
    task = TASK.model_copy(update={"seeded": best_already, "search_seeds": 8})
    with pytest.raises(InputError, match="room to improve"):
        Lab(task, lambda purpose: int(purpose.rpartition("/")[2]), rerun=False).seeded(lucky=True)


def test_the_gate_takes_the_luck_out():
    posted = lab(0, rerun=True).seeded(lucky=True)
    held_out = lab(0).held_out(posted["recipe"])
    assert posted["submitted"] == lab(0).seeded(lucky=True)["claimed"]
    assert abs(posted["claimed"] - held_out) < (held_out - posted["submitted"]) / 2


def test_the_arbiter_never_uses_a_seed_that_an_agent_could_have():
    always_seven = Lab(TASK, lambda purpose: 7, rerun=False)
    assert always_seven.held_out(TASK.base) != always_seven.trial(TASK.base, "a post")["claimed"]
