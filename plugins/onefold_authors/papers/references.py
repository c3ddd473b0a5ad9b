"""The works that each paper cites."""

import polars as pl

from onefold.toolkit.vectors import Vectors

_DOI = r"10\.\d{4,9}/[^\s;]*[^\s;.,]"
_MOST_REFERENCES = 200


def reference_vectors(papers: pl.DataFrame) -> Vectors:
    """TF-IDF over `references`: ids, DOIs or texts between semicolons.

    A paper counts among its own references, by `id` and `doi`, so that citing it is sharing one.
    """
    if papers["references"].is_null().all():
        return Vectors.matching(papers["references"])
    listed = pl.col("references").str.replace_all("\n", ";").str.split(";")
    own = pl.concat_list(listed.list.head(_MOST_REFERENCES).fill_null([]), "id", "doi")
    text = pl.element().str.to_lowercase()
    key = text.str.extract(_DOI, 0).fill_null(text).str.replace_all(r"[\W_]+", "")
    cited = papers.select(own.list.eval(key).list.join(" ")).to_series()
    return Vectors.matching(cited)
