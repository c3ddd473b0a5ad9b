"""What the default method uses when it is given labels."""

from onefold import hookimpl


@hookimpl
def onefold_featurizer() -> dict[str, str]:
    return {"by-type-and-words": "onefold_auto.supervised.featurizer:ByTypeAndWords"}


@hookimpl
def onefold_matcher() -> dict[str, str]:
    return {"supervised": "onefold_auto.supervised.matcher:Supervised"}
