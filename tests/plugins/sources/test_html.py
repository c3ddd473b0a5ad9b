import pytest

from onefold import InputError
from onefold_sources.forms import limits
from onefold_sources.forms.html import read_html

SEARCH = """
<form action="/go"><fieldset><legend>Your trip</legend>
  <label for="a">Leaving <b>from</b></label><input id="a" name="departCity" placeholder="Airport">
  Cabin <select name="cabin_class"><option>Economy<option>First</select>
  <input type="checkbox" name="direct"> Direct only
  <input type="hidden" name="token" value="x"><a href="/help">Help</a>
  <script>var unseen = 1</script><button>Go</button>
</fieldset></form>"""
LOGIN = '<form method="post">User <input name="u"> <input type="password" name="p"></form>'
NEWSLETTER = '<form><input name="address" placeholder="Your e-mail"><button>Join</button></form>'


def read(text, encoding="utf-8"):
    (source,) = read_html(text.encode(encoding))
    return source


def test_text_is_sorted_by_the_part_that_it_plays():
    source = read(f'<title>Cheap fares</title><meta name="keywords" content="jet">Menu{SEARCH}End')
    labels = [" ".join(label.split()) for label in source.labels]
    assert labels == ["Your trip", "Leaving from", "Airport", "Cabin"]
    assert source.controls == ["departCity", "cabin_class", "direct"]
    assert source.options == ["Economy\nFirst", "Direct only"]
    assert source.context == ["Go", "Cheap fares", "jet"]
    assert source.note is None


@pytest.mark.parametrize("page", [LOGIN + SEARCH + NEWSLETTER, NEWSLETTER + LOGIN + SEARCH])
def test_the_search_form_is_picked(page):
    assert read(page) == read(SEARCH)


def test_a_page_without_a_search_form_says_so():
    assert (read(LOGIN).note, read(LOGIN).controls) == ("no search form", ["u", "p"])
    assert read("<title>News</title><p>Nothing here").note == "no form"


@pytest.mark.parametrize(
    "page",
    [
        "<table><tr><td><form>Make <input name=m></td><td>Year <input name=y></form></table>",
        "<table><form><tr><td>Make<td><input name=m><tr><td>Year<td><input name=y></form></table>",
        "<html><body></body></html><FORM>Make <INPUT NAME=m> Year <INPUT NAME=y>",
        "<div><span>Make</span><input name=m></div><div>Year</div><input name=y>",
    ],
    ids=["across cells", "around rows", "after the end", "no form element"],
)
def test_markup_is_read_as_a_browser_reads_it(page):
    assert (read(page).labels, read(page).controls) == (["Make", "Year"], ["m", "y"])


@pytest.mark.parametrize(
    ("label", "encoding", "declared"),
    [
        ("出发城市", "utf-8", ""),
        ("出发城市", "utf-8-sig", ""),
        ("出发城市", "utf-16", ""),
        ("出发城市", "gb18030", "gb2312"),
        ("出發城市", "big5", "big5"),
        ("Город", "cp1251", "windows-1251"),
        ("Départ", "cp1252", "iso-8859-1"),
    ],
)
def test_encodings(label, encoding, declared):
    meta = f'<meta charset="{declared}">' if declared else ""
    assert read(f"{meta}<form>{label}<input></form>", encoding).labels == [label]


def test_tags_are_limited():
    with pytest.raises(InputError, match="more tags than the limit of 250,000"):
        read("<br>" * (limits.HTML_TAGS + 1))


def test_nesting_is_limited():
    assert read("<form>" + "<font>" * (limits.HTML_NESTING - 10) + "Make<input>").labels == ["Make"]
    with pytest.raises(InputError, match="nested deeper than the limit of 1,000"):
        read("<form>" + "<div>" * 100_000)
