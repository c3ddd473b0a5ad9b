import re
from importlib import import_module
from pathlib import Path

import pytest

from tests import plugin_api, reference

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.page(), "run: python -m tests.reference"


def test_the_plugin_api_is_current():
    assert plugin_api.PAGE.read_text() == plugin_api.page(), "run: python -m tests.plugin_api"


def test_the_examples_import_only_the_plugin_api():
    skeleton = ROOT.glob("core/onefold/cli/skeleton/*.txt")
    files = [ROOT / "docs/tutorial.md", *ROOT.glob("examples/plugin/**/*.py"), *skeleton]
    text = "\n".join(file.read_text() for file in files)
    imports = re.findall(r"^from (onefold(?:\.\S+)?) import (.+)", text, re.MULTILINE)
    assert len(imports) > 10
    for module, names in imports:
        assert set(names.split(", ")) <= plugin_api.definitions(module).keys()


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/benchmarks/*.py")), ids=lambda p: p.stem)
def test_the_benchmarks_that_they_name_can_be_imported(path):
    assert import_module(f"tests.benchmarks.{path.stem}").__doc__
