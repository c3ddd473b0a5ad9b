import inspect
import sqlite3

import pandas as pd
import pytest
from lxml import html

import onefold
from onefold.kinds import job_kinds

NAMES = ["Acme Roofing Ltd", "<b>Bolt</b> & Sons", "ACME ROOFING LTD", "<b>Bolt</b> & Sons", "Cray"]


@pytest.mark.parametrize(
    "index", [pd.Index([9, 7, 7, 3, 1]), pd.Index(list("vwxyz"), name="id"), pd.RangeIndex(5)]
)
def test_pandas_gets_its_index_back(index):
    given = pd.DataFrame({"company": NAMES}, index)
    result = onefold.dedupe(given)
    pd.testing.assert_frame_equal(result.to_pandas().iloc[:, :-2], given, check_index_type="equiv")
    assert result.to_pandas("unique").equals(given.iloc[[0, 1, 4]])
    joined = onefold.link(given["company"], ["Acme Roofing", "Cray"], keep="left").to_pandas()
    assert joined.index.equals(index)


def test_a_result_is_a_previous_result():
    first = onefold.dedupe(NAMES[1:])
    database = sqlite3.connect(":memory:")
    database.execute("create table firms (value)")
    database.executemany("insert into firms values (?)", zip(NAMES))
    second = onefold.dedupe(database, previous=first)
    database.close()
    assert second.frame["cluster_id"].to_list() == [2, 1, 2, 1, 3]
    assert second.changes.is_empty()
    with pytest.raises(onefold.SpecError, match="previous result"):
        assert first.changes


def test_views_keep_text_as_text():
    result = onefold.dedupe(NAMES)
    for view in (result._repr_html_(), result.explain(2, 4)._repr_html_()):
        assert NAMES[1] in [cell.text for cell in html.fromstring(view).iter("td")]


@pytest.mark.parametrize("job", ["dedupe", "link", "authors", "sources", "align"])
def test_every_setting_is_a_documented_keyword(job):
    function, settings = getattr(onefold, job), job_kinds()[job].settings
    assert set(settings) <= set(inspect.signature(function).parameters)
    told = function.__doc__ + onefold.dedupe.__doc__
    assert [name for name in settings if f"{name}:" not in told] == []
