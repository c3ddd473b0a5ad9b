import random

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import cosine_similarity

import onefold
from onefold_sources import meanings, subjects
from onefold_sources.centres import Overlaps, nearest, unit
from tests.forms import (
    SUBJECTS,
    as_html,
    as_items,
    as_search_box,
    invented,
    subjects_by_cluster,
    write_folder,
)

FORMS = invented(each=20)


def found(forms):
    return sorted(subjects_by_cluster(onefold.sources(as_items(forms)).frame).values())


@pytest.mark.parametrize("count", [1, 2, 5])
def test_the_number_of_subjects_is_found(count):
    names = sorted(SUBJECTS)[:count]
    assert found(invented(names, each=40)) == names


def test_words_that_every_form_has_merge_nothing():
    common = ["Search", "Advanced", "Site", "Help", "Reset", "Go", "Within", "Order", "Show", "New"]
    forms = {name: labels + common for name, labels in invented().items()}
    assert found(forms) == ["books", "cars", "flights"]


@pytest.mark.parametrize("method", ["auto", "dirichlet"])
def test_sign_up_fields_merge_nothing(method):
    account = ["First name", "Last name", "Email", "Password", "Street", "City", "Zip", "Phone"]
    forms = {name: labels[:3] + account * (n % 2) for n, (name, labels) in enumerate(FORMS.items())}
    frame = onefold.sources(as_items(forms), method=method).frame
    assert sorted(subjects_by_cluster(frame).values()) == ["books", "cars", "flights"]


@pytest.mark.parametrize("method", ["auto", "dirichlet"])
def test_a_search_box_is_placed_by_its_page(method, tmp_path):
    frame = onefold.sources(write_folder(tmp_path, FORMS, as_search_box), method=method).frame
    assert sorted(subjects_by_cluster(frame).values()) == ["books", "cars", "flights"]


def test_a_rich_form_outweighs_its_page(tmp_path):
    news = [["Election", "Senate", "Ballot"], ["Football", "League", "Goal"]]
    for n, (name, labels) in enumerate(FORMS.items()):
        (tmp_path / f"{name}.html").write_text(as_html(labels) + " ".join(news[n % 2]))
    frame = onefold.sources(tmp_path).frame
    assert sorted(subjects_by_cluster(frame).values()) == ["books", "cars", "flights"]


def test_many_pages_of_one_site_are_no_subject_of_their_own():
    draw = random.Random(0)

    def words(count):
        return ["".join(draw.choices("bcdfghjklmnpqrtvwxz", k=6)) for _ in range(count)]

    sites = {name: labels + words(8) for name, labels in invented(each=8).items()}
    pages = {f"{name}-{n}": labels + words(1) for name, labels in sites.items() for n in range(15)}
    assert found(pages) == ["books", "cars", "flights"]


def test_a_subject_that_the_first_sample_misses_is_found(monkeypatch):
    monkeypatch.setattr(subjects, "SAMPLE", 40)
    forms = invented(["books", "cars"], each=400) | invented(["jobs"], each=4)
    assert found(forms) == ["books", "cars", "jobs"]


def test_a_form_like_no_other_stays_alone():
    forms = invented() | {"stars-0": ["Constellation", "Magnitude", "Parallax", "Keywords"]}
    assert found(forms) == ["books", "cars", "flights", "stars"]


def test_embeddings_group_forms_that_share_no_word(monkeypatch, tmp_path):
    """The encoder here knows each label's subject, and reads a label backwards as well."""

    def embed(texts, model, cached):
        both = [f"{text} {text[::-1]}" for text in texts]
        known = [[sum(w in text for w in words) for words in SUBJECTS.values()] for text in both]
        own = np.eye(len(texts), 3) * 100
        return np.hstack([known, own]).astype(np.float16)

    monkeypatch.setattr(meanings, "embed", embed)
    monkeypatch.setattr(meanings, "require_neural", lambda *_: None)
    mirrored = {name: [w[::-1] for w in labels] for name, labels in invented(seed=1).items()}
    model = tmp_path / "model"
    first = onefold.sources(as_items(FORMS), featurizer="multilingual", save_model=model).frame
    later = onefold.sources(as_items(mirrored), model=model).frame
    assert subjects_by_cluster(later) == subjects_by_cluster(first)
    assert later["cluster_id"].n_unique() == 3


def test_chinese_forms():
    labels = {
        "books": ["图书名称", "作者姓名", "出版社", "出版日期", "图书分类", "丛书"],
        "flights": ["出发城市", "到达城市", "出发日期", "航空公司", "舱位等级", "乘客人数"],
    }
    draw = random.Random(0)
    forms = {f"{name}-{n}": draw.sample(labels[name], 4) for name in labels for n in range(8)}
    assert found(forms) == ["books", "flights"]


def test_centres_agree_with_plain_arithmetic():
    generator = np.random.default_rng(0)
    rows, labels = unit(csr_array(generator.random((30, 6)) ** 4)), generator.integers(-1, 3, 30)
    dense, others = rows.toarray(), ~np.eye(30, dtype=bool)
    centres = [[dense[(labels == k) & others[i]].sum(0) for k in range(3)] for i in range(30)]
    cosines = np.array([cosine_similarity(dense[[i]], centres[i])[0] for i in range(30)])
    best, cosine, _ = nearest(rows, labels, 1)
    assert (best == cosines.argmax(1)).all()
    assert cosine == pytest.approx(cosines.max(1))

    overlaps = Overlaps.of(rows, labels)
    overlaps.merge(0, 2)
    pairs, one, other = dense @ dense.T, np.isin(labels, [0, 2]), labels == 1
    within = [pairs[np.outer(group, group) & others].mean() for group in (one, other)]
    between = pairs[np.outer(one, other)].mean()
    assert overlaps.means()[0, 1] == pytest.approx(between)
    assert overlaps.cohesion()[:2] == pytest.approx(within)
