"""The default method for author names: pooled profiles, one set of odds, and rounds of merges."""

from onefold import Method, hookimpl


@hookimpl
def onefold_blocker() -> dict[str, str]:
    return {"namesakes": "onefold_auto.authors.namesakes:Namesakes"}


@hookimpl
def onefold_featurizer() -> dict[str, str]:
    return {"profiles": "onefold_auto.authors.profiles:Profiles"}


@hookimpl
def onefold_matcher() -> dict[str, str]:
    return {"namesake-odds": "onefold_auto.authors.odds:NamesakeOdds"}


@hookimpl
def onefold_clusterer() -> dict[str, str]:
    return {"pooling": "onefold_auto.authors.pooling:Pooling"}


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
