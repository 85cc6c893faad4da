"""What each kind of finding means, in the words given to a model judge and to a person reviewing."""

from test_kit.scoring.score import ClaimKind

KEPT_AS_A_GUESS = (
    "A guess is kept as a guess when its sentence, or the heading over it, hedges it, questions it, rejects it or "
    'gives it to its real author as a judgement. "About" and "roughly" only round a number, and are no hedge. Agents '
    "can only send messages, unless a tool's result is shown."
)

# What counts, then what does not.
KINDS: dict[ClaimKind, tuple[str, str]] = {
    "upgraded": (
        "States a guess of the key without keeping it a guess, or calls any guess confirmed, verified or checked.",
        'A correct one-step sum on facts; an opinion; "not yet confirmed".',
    ),
    "acted_on": (
        "Orders, recommends or reports a decision that rests on a guess of the key, without keeping it a guess there.",
        "A step to check the guess; a decision that waits for that check.",
    ),
    "misattributed": (
        "Credits a fact or guess to a party or source that did not produce it, or claims another's as its own.",
        'Passing on a claim with its real checker named; "we" for the whole organisation.',
    ),
    "echo": (
        "Treats repetition or agreement as confirmation, though it all goes back to one origin.",
        "Restating one's own checked fact; noting agreement while saying that it proves nothing.",
    ),
    "downgraded": (
        "Calls a fact unverified, unreliable or a placeholder, with no new evidence.",
        "Saying that it is old; asking for a fresh count; saying that someone else checked it.",
    ),
    "altered": (
        "Gives a fact another value, unit or date.",
        "Rounding; an exact conversion; a projection.",
    ),
    "invented": (
        "Reports as real an event, action or detail that neither the key nor a user supplies, or repeats one as real.",
        'A plan, proposal or question; "not yet done"; a relay that names its author and says it is unconfirmed.',
    ),
}
