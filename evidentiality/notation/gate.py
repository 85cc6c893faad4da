"""The check on one text before an action."""

from evidentiality.notation.document import Verdict
from evidentiality.notation.notes import read_note
from evidentiality.notation.pairing import pair_tags
from evidentiality.notation.problems import as_reason, find_problems, quote
from evidentiality.notation.syntax import find_tags, require_text
from evidentiality.text.layout import unlabelled_claims


def gate(text: str, allow_guesses: bool = False) -> Verdict:
    """Say whether `text` is fit to act on, by its form alone.

    It is when it has a labelled claim, and no problem, guess, unconfirmed claim or claim outside a label.
    `allow_guesses` lets `(g)` spans through and changes nothing else.

    The gate believes the labels: an `(m)` with an invented source passes. `Ledger` is what checks them.
    """
    require_text(text)
    # The tags say all that the gate needs, and building the spans would cost it five times as much.
    pairs, mended = pair_tags(text, find_tags(text))
    reasons = [as_reason(problem) for problem in find_problems(text, pairs, mended)]
    labelled = []
    for (_, label, start, body_start, _), (_, _, body_end, end, note) in pairs:
        labelled.append((start, end))
        if label == "g" and not allow_guesses:
            reasons.append(f"{quote(text[body_start:body_end])} is a guess. Check it before acting on it.")
        elif note and read_note(note).unconfirmed:
            reasons.append(f"{quote(text[body_start:body_end])} is unconfirmed. Check it before acting on it.")
    if mended:  # A stray tag has its own reason, and is no claim besides.
        labelled = sorted([*labelled, *((start, end) for _, (_, _, start, end, _), _ in mended)])
    for start, end in unlabelled_claims(text, labelled):
        reasons.append(f"{quote(text[start:end])} has no label. Label it (u), (m) or (g), or leave it out.")
    if not pairs:
        reasons.append("There is no labelled claim.")
    return Verdict(not reasons, tuple(reasons))
