import re
import shlex
import subprocess
import sys

import click
import pytest
from support.kit import ROOT, kit
from support.reference import PAGE, reference

from test_kit.cli import main

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(rf"(?ms)(<!-- not run -->\s*)?^ *```{language}\n(.*?)^ *```", page.read_text(encoding="utf-8"))
    return [code for skipped, code in found if not skipped]


def commands(page):
    """The arguments of each line that runs the kit."""
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        if found := re.search(r"(?:^ *|&& |\| )(evidentiality|python -m test_kit(\.mini_swarm)?)( [^|><]*|$)", line):
            yield ["run"] * bool(found[2]) + shlex.split(found[3], comments=True)


# The examples of frameworks.md need scripted models, and tests/guards runs them.
WITH_PYTHON = [page for page in PAGES if blocks(page, "python") and page.name != "frameworks.md"]


@pytest.mark.parametrize("page", WITH_PYTHON, ids=lambda page: page.name)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), namespace)


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands(page))], ids=lambda page: page.name)
def test_the_commands_shown_have_the_options_shown(page):
    for arguments in commands(page):
        command = main
        while isinstance(command, click.Group) and not arguments[0].startswith("-"):
            command = command.get_command(None, arguments.pop(0))
        known = {name for parameter in command.params for name in parameter.opts} | {"--help"}
        assert {word for word in arguments if word.startswith("--")} <= known


def test_the_newcomers_page_leads_to_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for arguments in commands(ROOT / "docs" / "own-scenario.md"):
        if arguments[:2] != ["key", "new"]:  # offered as an alternative
            kit(*arguments, *(["--provider", "dry"] if arguments[0] == "run" else []))
    assert len(list(tmp_path.glob("runs/*/report.html"))) == 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "code", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in readme] == []


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "Run `python tests/support/reference.py`."


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "test_kit", "--help"]
    imported = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr.split()
    assert "click" in imported
    assert not {"pydantic", "scipy", "numpy", "torch", "openai", "anthropic", "jinja2", "rich", "lark"} & set(imported)
