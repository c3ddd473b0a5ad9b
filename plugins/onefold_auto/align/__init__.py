"""The default way to align two spaces: kernel CCA that tunes itself on held-out anchors."""

from onefold import Method, hookimpl


@hookimpl
def onefold_blocker() -> dict[str, str]:
    return {"nearest-vectors": "onefold_auto.align.blocker:NearestVectors"}


@hookimpl
def onefold_featurizer() -> dict[str, str]:
    return {"shared-space": "onefold_auto.align.featurizer:SharedSpace"}


@hookimpl
def onefold_matcher() -> dict[str, str]:
    return {"logistic": "onefold_auto.align.matcher:Logistic"}


@hookimpl
def onefold_clusterer() -> dict[str, str]:
    return {"one-to-one": "onefold_auto.align.clusterer:OneToOne"}


@hookimpl
def onefold_method() -> dict[str, Method]:
    return {
        "auto": Method(
            ("align",),
            blocker="nearest-vectors",
            featurizer="shared-space",
            matcher="logistic",
            clusterer="one-to-one",
        )
    }
