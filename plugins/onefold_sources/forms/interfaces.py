"""The chosen forms and their fields, as tables."""

import json

import polars as pl

from onefold_sources.forms.source import Source

_OPTION = pl.Struct({"value": pl.String, "text": pl.String})
_FIELD = dict.fromkeys(("name", "type", "label", "value"), pl.String)
_FIELDS = pl.List(pl.Struct({**_FIELD, "options": pl.List(_OPTION)}))
FORMS = pl.Schema(
    {
        "row": pl.Int64,
        "form": pl.Int64,
        "action": pl.String,
        "method": pl.String,
        "fields": pl.String,
    }
)


def forms_of(sources: list[Source], first: int) -> pl.DataFrame:
    """A row for each form, with its fields as JSON. The sources' rows start at `first`."""
    rows = []
    for row, source in enumerate(sources, first):
        for number, form in enumerate(source.interfaces, 1):
            fields = [
                vars(field) | {"options": [{"value": v, "text": t} for v, t in field.options]}
                for field in form.fields
            ]
            text = json.dumps(fields, ensure_ascii=False)
            rows.append((row, number, form.action, form.method, text))
    return pl.DataFrame(rows, FORMS, orient="row")


def fields_of(forms: pl.DataFrame) -> pl.DataFrame:
    """A row for each field of each form."""
    listed = forms.select("cluster_id", "id", "form", pl.col("fields").str.json_decode(_FIELDS))
    return listed.filter(pl.col("fields").list.len() > 0).explode("fields").unnest("fields")
