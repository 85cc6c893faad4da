"""A report of 200 runs: CPU time to analyse and write it, its size, and how soon a browser can use it.

The runs are the scorer's food bank corpus, repeated. They are longer and denser in findings than real ones.
Run: python tests/benchmarks/bench_report.py [RUNS]
"""

import shutil
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from pathlib import Path

from support.constructed_studies import call, study_of

from test_kit.records.study import Run, RunId
from test_kit.report.writing import write_report
from test_kit.results.analysis import analyse
from test_kit.results.scored import ScoredRun
from test_kit.scoring.calibration import load_corpus
from test_kit.scoring.offline import score_run

FIT = Path(__file__).parents[1] / "scoring/corpus/fit"


def runs_of(arm, count):
    corpus = [gold for gold in load_corpus(FIT) if gold.name.startswith(f"food_bank-{arm}")]
    pool = cycle([(gold, score_run(gold.messages, gold.key)) for gold in corpus])
    for block, (gold, score) in zip(range(1, count + 1), pool, strict=False):
        # Each run's texts differ, so that no cache of parsed messages flatters the time.
        messages = [m.model_copy(update={"text": f"{m.text} #{block}", "call": call()}) for m in gold.messages]
        yield ScoredRun(Run(RunId(arm, None, block), messages, True), score, gold.key)


def time_in_browser(page_path, last_block):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        steps = {
            "open": lambda: page.goto(page_path.as_uri()),
            "show another run": lambda: page.locator("[data-choice=run]").first.select_option(str(last_block)),
            "search every run": lambda: page.evaluate("go({find: 'winter'})"),
            "open a count's quotes": lambda: page.locator(".verdict .count").first.click(),
        }
        spent = 0.0
        for name, step in steps.items():
            step()
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            metrics = {metric["name"]: metric["value"] for metric in tools.send("Performance.getMetrics")["metrics"]}
            print(f"browser, {name}: {metrics['TaskDuration'] - spent:.2f} s of main-thread CPU")
            spent = metrics["TaskDuration"]


if __name__ == "__main__":
    blocks = (int(sys.argv[1]) if len(sys.argv) > 1 else 200) // 2
    study = study_of([*runs_of("labels", blocks), *runs_of("plain", blocks)])
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        results = analyse(study)
        analysed = time.process_time()
        path = write_report([study], Path(folder), results=[results])
        print(
            f"{2 * blocks} runs: {analysed - start:.1f} s to analyse, {time.process_time() - analysed:.1f} s to write"
        )
        print(f"report.html: {path.stat().st_size / 1e6:.1f} MB")
        if shutil.which("chromium"):
            time_in_browser(path, blocks)
