"""From bibliographies to `Authorships`: the readers, and how names are parsed and compared."""
