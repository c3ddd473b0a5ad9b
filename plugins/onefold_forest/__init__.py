"""A random forest of cosine similarities, and two-stage clustering (Yang, Nie, Shen, Kou, Yu)."""

from onefold import Method, hookimpl

_METHOD = Method((), featurizer="cosine", matcher="forest", clusterer="core-edge")


@hookimpl
def onefold_featurizer() -> dict[str, str]:
    return {"cosine": "onefold_forest.cosine:Cosine"}


@hookimpl
def onefold_matcher() -> dict[str, str]:
    return {"forest": "onefold_forest.forest:Forest"}


@hookimpl
def onefold_clusterer() -> dict[str, str]:
    return {
        "core-edge": "onefold_forest.core_edge:CoreEdge",
        "density-peaks": "onefold_forest.baselines:DensityPeaks",
        "transitive-closure": "onefold_forest.baselines:TransitiveClosure",
    }


@hookimpl
def onefold_method() -> dict[str, Method]:
    return _with_paper(_METHOD._replace(jobs=("dedupe", "link"), blocker="keys-and-text"))


@hookimpl(specname="onefold_method")
def onefold_authors_method() -> dict[str, Method]:
    # Only a sample of a name's pairs is compared, so a smaller share of links has to be enough.
    options: dict[str, dict[str, object]] = {
        "featurizer": {"terms": "words"},
        "matcher": {"criterion": "gain-ratio"},
        "clusterer": {"threshold": 0.4, "join": 0.2, "merge": 0.03},
    }
    return _with_paper(_METHOD._replace(jobs=("authors",), blocker="namesakes", options=options))


def _with_paper(method: Method) -> dict[str, Method]:
    paper = method.changed(featurizer={"terms": "words"}, matcher={"features": "log2"})
    return {"forest": method, "forest-paper": paper}
