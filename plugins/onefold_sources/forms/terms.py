"""Cuts phrases into words, and words into the terms that sources are compared on."""

import polars as pl
import Stemmer

from onefold.toolkit.text import fold

_STOP_WORDS = """
    about all also am an and any are as at be been but by can could did do does each eg etc for
    from had has have he her here his how ie if in into is it its me my no nor not of on onto or
    our out per please she should so than that the their them then there these they this those to
    us was we were what when where which who whom whose why will with would you your
    的 了 和 与 或 及 在 是 请 您 你 我 按 为 把 从 到 至 全部 所有 不限
""".split()  # noqa: SIM905
# A run of Chinese characters, or of two or more other letters.
_WORD = r"\p{Han}+|[[\p{L}\p{M}]--\p{Han}]{2,}"
_LONGEST_WORD = 40


def terms_of(phrases: pl.Series) -> pl.DataFrame:
    """A row for each word of each phrase: `phrase` (its number), `word` and `term`."""
    runs = fold(spaced(phrases)).str.replace_all("'", "", literal=True).str.extract_all(_WORD)
    found = runs.to_frame("run").with_row_index("phrase").explode("run").drop_nulls()
    return found.join(_words(found["run"].unique()), "run").drop("run")


def spaced(texts: pl.Series) -> pl.Series:
    """With camelCase cut into words."""
    texts = texts.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")
    return texts.str.replace_all(r"(\p{Lu})(\p{Lu}\p{Ll}{2})", "$1 $2")


def _words(runs: pl.Series) -> pl.DataFrame:
    """Each distinct run is segmented and stemmed once."""
    chinese = runs.str.contains(r"^\p{Han}")
    words = pl.DataFrame({"run": runs, "word": runs}).filter(~chinese)
    if chinese.any():
        import rjieba

        han = runs.filter(chinese)
        segmented = pl.DataFrame({"run": han, "word": [rjieba.cut(run) for run in han]})
        words = pl.concat([words, segmented.explode("word")])
    word = pl.col("word")
    words = words.filter(~word.is_in(_STOP_WORDS), word.str.len_chars() <= _LONGEST_WORD)
    stems = Stemmer.Stemmer("porter", 0).stemWords(words["word"].to_list())
    return words.with_columns(term=pl.Series(stems, dtype=pl.String))
