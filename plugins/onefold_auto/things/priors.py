"""What each comparison about two things is worth before the table has been seen."""

from onefold_auto.comparisons import FieldComparison

LOG_ODDS_PER_POINT = 0.7
# The points by which a usual match clears the threshold.
USUAL_MATCH = 6

# A comparison's points per unit, and the value at which it says nothing.
_PRIORS = {
    # By what it measures,
    "whole": (11, 0.6),
    "held": (3, 0.85),
    "numbers": (10, 0.85),
    "no clash": (3, 0.8),
    "codes": (6, 0.6),
    "rarest": (2, 0),
    "spelling": (0, 0),
    # or else by its field's role,
    "title": (6, 0.7),
    "own": (3, 0.5),
    "home": (4, 0.5),
    "area": (1.5, 0.7),
    # or else by its field's form.
    "number": (3.5, 0.65),
    "year": (3.5, 0.65),
    "amount": (3, 0.55),
    "long text": (4, 0.4),
    "text": (1.5, 0.5),
    "short": (1.5, 0.5),
    "category": (0.3, 0.5),
}
# Unlike an address, coordinates that differ cannot be another spelling of the place.
_COORDINATE = (10, 0.55)


def prior_of(comparison: FieldComparison) -> tuple[float, float]:
    if comparison.form == "coordinate":
        return _COORDINATE
    return next(
        _PRIORS[key]
        for key in (comparison.measure, comparison.role, comparison.form)
        if key in _PRIORS
    )
