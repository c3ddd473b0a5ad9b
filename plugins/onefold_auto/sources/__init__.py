"""The default method for sources."""

from onefold import Method, hookimpl


@hookimpl
def onefold_featurizer() -> dict[str, str]:
    return {
        "term-weights": "onefold_auto.sources.weights:TermWeights",
        "multilingual": "onefold_auto.sources.meanings:Meanings",
    }


@hookimpl
def onefold_clusterer() -> dict[str, str]:
    return {"subjects": "onefold_auto.sources.subjects:Subjects"}


@hookimpl
def onefold_method() -> dict[str, Method]:
    return {"auto": Method(("sources",), featurizer="term-weights", clusterer="subjects")}
