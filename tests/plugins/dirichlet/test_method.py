import numpy as np

import onefold
from onefold_dirichlet import hdp, mixture
from onefold_sources.forms.batch import Batch
from onefold_sources.forms.source import Source
from tests.forms import as_items, invented, subjects_by_cluster

ITEMS = as_items(invented(each=30))
SUBJECTS = ["books", "cars", "flights"]


def test_the_papers_setting_reads_labels_alone():
    options = {"hdp": {"text": "labels", "chains": 1}, "dp-mixture": {"length": None}}
    plain = onefold.sources(ITEMS, method="dirichlet", options=options)
    assert set(subjects_by_cluster(plain.frame).values()) == set(SUBJECTS)
    choices = {"options": ["Red", "Green"]}
    richer = [item | {"attributes": [*item["attributes"], choices]} for item in ITEMS]
    report = onefold.sources(richer, method="dirichlet", options=options).summary["reports"]
    assert report["featurizer"]["terms"] == plain.summary["reports"]["featurizer"]["terms"]


def test_forms_beyond_the_samples_are_placed(monkeypatch):
    monkeypatch.setattr(hdp, "SAMPLE", 45)
    monkeypatch.setattr(mixture, "SAMPLE", 30)
    frame = onefold.sources(ITEMS, method="dirichlet").frame
    assert sorted(subjects_by_cluster(frame).values()) == SUBJECTS


def test_the_seed_drives_the_sampler():
    documents = Batch.of([Source(labels=labels) for labels in invented().values()]).documents

    def counts(seed):
        featurizer = hdp.TopicCounts(seed)
        featurizer.fit(documents)
        return featurizer.describe(documents).values

    assert np.array_equal(counts(1), counts(1))
    assert not np.array_equal(counts(1), counts(2))
