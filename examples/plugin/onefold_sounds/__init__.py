"""An example plugin: a stage for each of the four hooks, and a method that joins them."""

from onefold import Method, hookimpl

ONEFOLD_API = 1


@hookimpl
def onefold_featurizer() -> dict[str, str]:
    return {"sounds-like": "onefold_sounds.featurizer:SoundsLike"}


@hookimpl
def onefold_selector() -> dict[str, str]:
    return {"no-echoes": "onefold_sounds.selector:NoEchoes"}


@hookimpl
def onefold_matcher() -> dict[str, str]:
    return {"extra-trees": "onefold_sounds.matcher:ExtraTrees"}


@hookimpl
def onefold_clusterer() -> dict[str, str]:
    return {"stars": "onefold_sounds.clusterer:Stars"}


@hookimpl
def onefold_method() -> dict[str, Method]:
    return {
        "sounds": Method(
            ("dedupe", "link"),
            blocker="keys-and-text",
            featurizer="sounds-like",
            selector="no-echoes",
            matcher="extra-trees",
            clusterer="stars",
        )
    }
