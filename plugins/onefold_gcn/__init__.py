"""Link prediction by graph convolution over local graphs (Shi, Nie, Shen, Kou, Yu)."""

from onefold import Method, hookimpl

_METHOD = Method((), featurizer="embedding", matcher="gcn", clusterer="propagation")


@hookimpl
def onefold_featurizer() -> dict[str, str]:
    return {"embedding": "onefold_gcn.embedding:Embedding"}


@hookimpl
def onefold_matcher() -> dict[str, str]:
    return {"gcn": "onefold_gcn.matcher:Gcn"}


@hookimpl
def onefold_clusterer() -> dict[str, str]:
    return {"propagation": "onefold_gcn.propagation:Propagation"}


@hookimpl
def onefold_method() -> dict[str, Method]:
    return _with_paper(_METHOD._replace(jobs=("authors",)))


@hookimpl(specname="onefold_method")
def onefold_dedupe_method() -> dict[str, Method]:
    return _with_paper(_METHOD._replace(jobs=("dedupe",), blocker="keys-and-text"))


def _with_paper(method: Method) -> dict[str, Method]:
    paper = method.changed(featurizer={"exact": False}, matcher={"similarities": False})
    return {"gcn": method, "gcn-paper": paper}
