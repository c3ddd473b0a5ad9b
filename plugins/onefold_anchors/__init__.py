"""Matching across feature spaces with stable reference points, after Zhang and others."""

from onefold import Method, hookimpl


@hookimpl
def onefold_featurizer() -> dict[str, str]:
    return {"anchor-distances": "onefold_anchors.distances:AnchorDistances"}


@hookimpl
def onefold_selector() -> dict[str, str]:
    return {"ant-anchors": "onefold_anchors.selector:AntAnchors"}


@hookimpl
def onefold_matcher() -> dict[str, str]:
    return {"linear-svm": "onefold_anchors.svm:LinearSvm"}


@hookimpl
def onefold_method() -> dict[str, Method]:
    method = Method(
        ("align",),
        blocker="nearest-vectors",
        featurizer="anchor-distances",
        selector="ant-anchors",
        matcher="linear-svm",
        clusterer="one-to-one",
    )
    paper = method.changed(featurizer={"pairing": "both"})
    return {"anchors": method, "anchors-paper": paper}
