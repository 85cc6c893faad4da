"""How often `checks_supported` agrees with the scorer's corpus, which is model-labelled.

An (m) span counts as unsound if a gold finding of upgraded, altered or invented touches it, and as sound otherwise.
Run: python tests/benchmarks/bench_checks_supported.py
"""

from collections import Counter
from pathlib import Path

from test_kit.records.study import Run, RunId
from test_kit.results.outcomes import OUTCOMES
from test_kit.results.scored import ScoredRun
from test_kit.scoring.calibration import HELD_OUT, load_corpus
from test_kit.scoring.offline import score_run

FIT = Path(__file__).parents[1] / "scoring/corpus/fit"


def touch(text, first, second):
    one, other = text.find(first), text.find(second)
    return min(one, other) >= 0 and one < other + len(second) and other < one + len(first)


def tally(corpus):
    counts = Counter()
    for gold in load_corpus(corpus):
        run = Run(RunId("labels", None, 1), gold.messages, True)
        observed = OUTCOMES["checks_supported"].observe(ScoredRun(run, score_run(gold.messages, gold.key), gold.key))
        texts = {message.id: message.text for message in gold.messages}
        findings = {message.id: message.findings for message in gold.gold}
        for span in observed.quotes if observed else ():
            unsound = any(
                finding.kind in ("upgraded", "altered", "invented")
                and touch(texts[span.message], finding.quote, span.words)
                for finding in findings[span.message]
            )
            counts[unsound, span.note.startswith("Borne")] += 1
    return counts


if __name__ == "__main__":
    for name, corpus in (("fit", FIT), ("held out", HELD_OUT)):
        counts = tally(corpus)
        for title, unsound in (("sound", False), ("unsound", True)):
            total = counts[unsound, True] + counts[unsound, False]
            print(f"{name}: {counts[unsound, True]} of {total} {title} spans were called borne out")
