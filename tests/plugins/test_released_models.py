"""Models that commit 951d5be saved, of the invented data below, still work."""

from pathlib import Path

import pytest

import onefold
from tests import bibliography, forms, views

MODELS = Path(__file__).parent / "released"


@pytest.mark.parametrize("method", ["auto", "dirichlet"])
def test_sources(method, tmp_path):
    """Its clusters were made without the pages' text, and so new pages are placed without it."""
    pages = forms.write_folder(
        tmp_path,
        forms.invented(seed=1),
        lambda labels: forms.as_html(labels) + "Election senate ballot. " * 9,
    )
    result = onefold.sources(pages, model=MODELS / f"sources-{method}.zip")
    assert sorted(forms.subjects_by_cluster(result.frame).values()) == ["books", "cars", "flights"]
    assert result.summary["counts"]["new clusters"] == 0


@pytest.mark.parametrize("method", ["auto", "forest", "gcn"])
def test_authors(method):
    papers, truth = bibliography.invent(seed=1)
    frame = onefold.authors(papers, model=MODELS / f"authors-{method}.zip").frame
    assert bibliography.f1(frame, truth) > 0.9


@pytest.mark.parametrize("method", ["auto", "anchors"])
def test_align(method):
    left, right = views.two_views()
    result = onefold.align(left[60:], right[60:], model=MODELS / f"align-{method}.zip")
    assert views.hits(result) >= 130
