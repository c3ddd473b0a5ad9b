"""The sources job, and its default method."""

from onefold import JobKind, Method, hookimpl


@hookimpl
def onefold_job() -> dict[str, JobKind]:
    return {
        "sources": JobKind(
            "Group search forms by subject.",
            "onefold_sources.job:Sources",
            ("INPUT...",),
            ("labels", "forms", "fields", "model", "save_model"),
            function="onefold_sources.job:sources",
            sample="onefold_sources.sample:sample",
        )
    }


@hookimpl
def onefold_featurizer() -> dict[str, str]:
    return {
        "term-weights": "onefold_sources.weights:TermWeights",
        "multilingual": "onefold_sources.meanings:Meanings",
    }


@hookimpl
def onefold_clusterer() -> dict[str, str]:
    return {"subjects": "onefold_sources.subjects:Subjects"}


@hookimpl
def onefold_method() -> dict[str, Method]:
    return {"auto": Method(("sources",), featurizer="term-weights", clusterer="subjects")}
