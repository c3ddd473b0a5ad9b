import pytest

from onefold import JobSpec, SpecError
from onefold.spec import READS
from onefold_workers.confinement import check_paths, check_urls
from onefold_workers.store import open_store

OUTSIDE = [
    "/data/people.csv",
    "../people.csv",
    "a/../../people.csv",
    "..\\people.csv",
    ".",
    "-",
    "a\0b.csv",
    "file:///data/people.csv",
    "https://example.com/people.csv",
    "sqlite:////data/crm.db#people",
    "sqlite:///../crm.db",
    "../book.xlsx#Sheet",
    "postgresql://me:hunter2@db.example.com/crm#people",
    "x" * 300,
]
READ_SETTINGS = [name for name, field in JobSpec.model_fields.items() if READS in field.metadata]


def spec(**settings):
    return JobSpec.parse({"job": "dedupe", "inputs": ["people.csv"], **settings})


@pytest.mark.parametrize("path", OUTSIDE)
def test_no_setting_reads_outside_the_store(path):
    for setting in READ_SETTINGS:
        with pytest.raises(SpecError) as raised:
            check_paths(spec(**{setting: [path] if setting == "inputs" else path}))
        assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("name", [*OUTSIDE, "uploads/people.csv", "s3://bucket/out.csv"])
def test_an_output_is_only_a_name(name):
    for setting in ("output", "save_model"):
        with pytest.raises(SpecError):
            check_paths(spec(**{setting: name}))


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("s3://crm/exports/people.csv", True),
        ("s3://crm/exports/2026/book.xlsx#Sheet2", True),
        ("s3://crm/exports-private/people.csv", False),
        ("s3://crm/exports/../payroll.csv", False),
        ("postgresql://reader@db.example.com/crm#people", True),
        ("postgresql://reader@db.example.com/crm_private#people", False),
        ("postgresql://reader@db.example.com/crm?host=other.example.com#people", False),
    ],
)
def test_a_url_must_be_allowed(url, allowed):
    entries = ["s3://crm/exports", "postgresql://reader@db.example.com/crm"]
    with pytest.raises(SpecError, match="--allow-url"):
        check_urls(spec(inputs=[url]), entries if not allowed else [])
    if allowed:
        check_urls(spec(inputs=[url]), entries)


def test_a_link_does_not_lead_out_of_the_store(tmp_path):
    (tmp_path / "store/forms").mkdir(parents=True)
    (tmp_path / "private.csv").write_text("id\n1\n")
    (tmp_path / "store/forms/link.csv").symlink_to(tmp_path / "private.csv")
    (tmp_path / "store/up").symlink_to(tmp_path)
    (store := open_store(str(tmp_path / "store"))).create()
    for key in ("forms/link.csv", "forms", "up/private.csv", "up"):
        with pytest.raises(SpecError, match="leads out of the store"):
            store.local(key)
