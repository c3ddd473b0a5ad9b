"""A one-class SVM with ant-colony feature selection (Lü, Cao, Zheng, Chang, Weng, Peng)."""

from onefold import Method, hookimpl


@hookimpl
def onefold_selector() -> dict[str, str]:
    return {"ant-features": "onefold_one_class.selector:AntFeatures"}


@hookimpl
def onefold_matcher() -> dict[str, str]:
    return {
        "one-class-svm": "onefold_one_class.matchers:OneClassSvm",
        "svdd": "onefold_one_class.matchers:Svdd",
        "svm": "onefold_one_class.two_class:Svm",
    }


@hookimpl
def onefold_method() -> dict[str, Method]:
    method = Method(
        ("dedupe", "link"),
        blocker="keys-and-text",
        featurizer="by-type",
        selector="ant-features",
        matcher="one-class-svm",
        clusterer="cluster-aware",
        # This matcher fits in under a millisecond, so the search can afford to be thorough.
        options={"selector": {"polish": 4000}},
    )
    paper = method.changed(
        selector={"polish": 0, "slack": 0, "equivalent_paths": False},
        matcher={"one_sided": False, "boundary": "nu"},
    )
    return {"one-class": method, "one-class-paper": paper}
