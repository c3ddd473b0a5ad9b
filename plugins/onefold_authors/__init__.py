"""The authors job, and its default method: pooled profiles, one set of odds, rounds of merges."""

from onefold import JobKind, Method, hookimpl


@hookimpl
def onefold_job() -> dict[str, JobKind]:
    return {
        "authors": JobKind(
            "Split the papers of each author name into people.",
            "onefold_authors.job:Authors",
            ("PAPERS",),
            ("id", "threshold", "labels", "model", "save_model"),
            function="onefold_authors.job:authors",
            sample="onefold_authors.sample:sample",
        )
    }


@hookimpl
def onefold_blocker() -> dict[str, str]:
    return {"namesakes": "onefold_authors.namesakes:Namesakes"}


@hookimpl
def onefold_featurizer() -> dict[str, str]:
    return {"profiles": "onefold_authors.profiles:Profiles"}


@hookimpl
def onefold_matcher() -> dict[str, str]:
    return {"namesake-odds": "onefold_authors.odds:NamesakeOdds"}


@hookimpl
def onefold_clusterer() -> dict[str, str]:
    return {"pooling": "onefold_authors.pooling:Pooling"}


@hookimpl
def onefold_method() -> dict[str, Method]:
    return {
        "auto": Method(
            ("authors",),
            blocker="namesakes",
            featurizer="profiles",
            matcher="namesake-odds",
            clusterer="pooling",
        )
    }
