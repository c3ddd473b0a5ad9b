"""The align job, and its default method: kernel CCA that tunes itself on held-out anchors."""

from onefold import JobKind, Method, hookimpl


@hookimpl
def onefold_job() -> dict[str, JobKind]:
    return {
        "align": JobKind(
            "Pair objects from two collections that share no attribute.",
            "onefold_align.job:Align",
            ("LEFT", "RIGHT"),
            ("id", "ignore", "anchors", "top", "model", "save_model"),
            function="onefold_align.job:align",
            sample="onefold_align.sample:sample",
        )
    }


@hookimpl
def onefold_blocker() -> dict[str, str]:
    return {"nearest-vectors": "onefold_align.blocker:NearestVectors"}


@hookimpl
def onefold_featurizer() -> dict[str, str]:
    return {"shared-space": "onefold_align.featurizer:SharedSpace"}


@hookimpl
def onefold_matcher() -> dict[str, str]:
    return {"logistic": "onefold_align.matcher:Logistic"}


@hookimpl
def onefold_clusterer() -> dict[str, str]:
    return {"one-to-one": "onefold_align.clusterer:OneToOne"}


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
