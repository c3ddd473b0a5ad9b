"""Every bundled stage keeps the contract that plugins are held to."""

import pytest

from onefold.plugin.registry import STAGE_KINDS, registry
from onefold.testing import checks
from tests.plugins.gcn.test_gcn import model  # noqa: F401

BUNDLED = [offer for kind in STAGE_KINDS for offer in registry().offers(kind)]


@pytest.mark.parametrize(
    "check", [c for o in BUNDLED if o.plugin != "gcn" for c in checks(o.kind, o.name)], ids=str
)
def test_contract(check):
    check()


@pytest.mark.parametrize("offer", [o for o in BUNDLED if o.plugin == "gcn"], ids=lambda o: o.name)
def test_contract_with_a_tiny_language_model(offer, model, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    options = {"featurizer": {"model": model}, "matcher": {"steps": 5}}
    for check in checks(offer.kind, offer.name, options):
        check()


@pytest.mark.parametrize("name", [offer.name for offer in registry().offers("field_type")])
def test_contract_of_a_field_type(name):
    for check in checks("field_type", name, values=["a@b.org", "12 Elm St", "+1 212 555 0141"]):
        check()
