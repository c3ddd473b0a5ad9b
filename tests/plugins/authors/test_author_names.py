from itertools import combinations

import pytest

from onefold_authors.papers.bylines import split_byline
from onefold_authors.papers.names import parse_names
from onefold_authors.papers.variants import compatible, compatible_pairs

MEET = [
    ("J. Smith", "Smith, John"),
    ("John Smith", "SMITH, JOHN"),
    ("Smith JA", "John Alan Smith"),
    ("Smith J.A.", "J Smith"),
    ("John A. Smith", "John Smith"),
    ("John Smith Jr.", "Smith, Jr., John"),
    ("Jim Gray", "James Gray"),
    ("Jan van der Berg", "van der Berg, Jan"),
    ("José García López", "García López, Jose"),
    ("J.-P. Serre", "Jean-Pierre Serre"),
    ("Seán O’Brien", "Sean OBrien"),
    ("Wei Wang", "Wang Wei"),
    ("Wei Wang 0001", "Wang, Wei"),
    ("Wei XU", "XU Wei"),
    ("Xiaoming Li", "Li Xiao-Ming"),
    ("Xiao Ming Li", "X. M. Li"),
    ("Li Xiaoming", "X. Li"),
    ("Wang Xiao Ming", "Xiaoming Wang"),
    ("Wang Wei", "W. Wang"),
    ("Yang Yu", "Y. Yu"),
    ("王伟", "Wei Wang"),
    ("王偉", "王 伟"),
    ("曾小明", "Xiaoming Zeng"),
    ("Sergio Ortiz Rojas", "Sergio Ortiz-Rojas"),
    ("Ortiz Rojas, S.", "Sergio Ortiz‑Rojas"),
    ("Sergio Ortiz", "Sergio Ortiz Rojas"),
    ("Meliha Yetisgen", "Meliha Yetisgen-Yildiz"),
    ("Hinrich Schütze", "H. Schuetze"),
    ("Anders Søgaard", "Anders Soegaard"),
    ("Ana De Luca", "Ana DeLuca"),
    ("Jan van der Berg", "J. Vanderberg"),
    ("Berg, Jan van der", "Jan Van Der Berg"),
    ("Omar Al-Masri", "Omar al Masri"),
    ("Jung Yun Seo", "Jungyun Seo"),
    ("R. Harald Baayen", "Harald Baayen"),
    ("Иванов, Пётр", "П. Иванов"),
]
CLASH = [
    ("John Smith", "James Smith"),
    ("John Smith", "Jane Smith"),
    ("John A. Smith", "John B. Smith"),
    ("John Smith", "John Smyth"),
    ("Daniel Smith", "Danielle Smith"),
    ("Xiao Wang", "Xiaoming Wang"),
    ("Xiaoming Wang", "X. L. Wang"),
    ("Wei Xu", "Wei Xue"),
    ("Wei Yü", "Wei Yue"),
    ("Ana Ortiz-Rojas", "Ana Ortiz-Vega"),
    ("A. Ortiz", "Ana Ortiz-Rojas"),
    ("Jin Zhang", "Jing Zhang"),
    ("王伟", "王薇"),
    ("Smith", "John Smith"),
]


@pytest.mark.parametrize(("one", "other"), MEET + CLASH)
def test_which_names_could_be_one_persons(one, other):
    assert compatible(*parse_names([one, other]).values()) == ((one, other) in MEET)


def test_the_trie_finds_just_the_pairs_that_comparing_all_does():
    texts = [text for pair in MEET + CLASH for text in pair] + ["X. Wang", "Xiao M. Wang"]
    names = sorted(set(parse_names(texts).values()))
    found = compatible_pairs(names)
    every = combinations(range(len(names)), 2)
    expected = [(a, b) for a, b in every if compatible(names[a], names[b])]
    assert list(zip(found.left, found.right, strict=True)) == expected


@pytest.mark.parametrize("text", ["", " ", "n/a", ",", "-", "1234", "(none)", "et al.", "others"])
def test_text_that_holds_no_name(text):
    assert parse_names([text]) == {text: None}


@pytest.mark.parametrize(
    ("byline", "names"),
    [
        ("Smith, John; Jones, A.", ["Smith, John", "Jones, A."]),
        ("Smith, John and van der Berg, Jan", ["Smith, John", "van der Berg, Jan"]),
        ("John Smith, Ann Jones, and Bo Li", ["John Smith", "Ann Jones", "Bo Li"]),
        ("Smith, J., Jones, A. B., & Li, B.", ["Smith, J.", "Jones, A. B.", "Li, B."]),
        ("Smith JA, Jones B, et al.", ["Smith JA", "Jones B"]),
        ("García López, José", ["García López, José"]),
        ("John Smith\nAnn Jones", ["John Smith", "Ann Jones"]),
        ("王伟，李娜", ["王伟", "李娜"]),
        ("['John Smith', 'Ann Jones']", ["John Smith", "Ann Jones"]),
        ('[{"name": "John Smith", "org": null}]', [{"name": "John Smith", "org": None}]),
    ],
)
def test_bylines(byline, names):
    assert split_byline(byline) == names
