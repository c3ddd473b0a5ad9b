"""The bundled field types.

Short values share one scale of similarity, so that one set of priors fits them all.
"""

SAME = 0.95  # the same value with a part left out, such as an area code
VARIANT = 0.9  # one slip of the keys, or another form of the same value
CLOSE = 0.7  # two slips, or a shortened form
PARTIAL = 0.4  # a part in common, as unrelated values often have
AGREEMENT = 0.75  # from here up, two values are forms of one, and its rarity counts
