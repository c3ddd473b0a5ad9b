"""Clusters search forms with two Dirichlet processes: one finds topics, the other subjects."""

from onefold import Method, hookimpl


@hookimpl
def onefold_featurizer() -> dict[str, str]:
    return {"hdp": "onefold_dirichlet.hdp:TopicCounts"}


@hookimpl
def onefold_clusterer() -> dict[str, str]:
    return {"dp-mixture": "onefold_dirichlet.mixture:DirichletMixture"}


@hookimpl
def onefold_method() -> dict[str, Method]:
    method = Method(("sources",), featurizer="hdp", clusterer="dp-mixture")
    paper = method.changed(featurizer={"text": "labels", "chains": 1}, clusterer={"length": None})
    return {"dirichlet": method, "dirichlet-paper": paper}
