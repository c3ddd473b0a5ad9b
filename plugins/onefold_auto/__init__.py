"""The default method: no settings and no labels."""

from onefold import Method, hookimpl

_TYPES = {
    "address": "places:Address",
    "age": "numbers:Age",
    "amount": "numbers:Amount",
    "barcode": "codes:Barcode",
    "birth-date": "dates:BirthDate",
    "birth-year": "dates:BirthYear",
    "bookkeeping": "codes:Bookkeeping",
    "category": "texts:Category",
    "code": "codes:Code",
    "company": "texts:Company",
    "coordinate": "places:Coordinate",
    "created": "dates:Created",
    "date": "dates:Date",
    "date-time": "dates:DateTime",
    "doi": "codes:Doi",
    "email": "contacts:Email",
    "given-name": "names:GivenName",
    "house-number": "places:HouseNumber",
    "long-text": "texts:LongText",
    "middle-name": "names:MiddleName",
    "name-suffix": "names:NameSuffix",
    "number": "numbers:Number",
    "person-name": "names:PersonName",
    "phone": "contacts:Phone",
    "place": "places:Place",
    "postcode": "places:Postcode",
    "sex": "names:Sex",
    "surname": "names:Surname",
    "text": "texts:Text",
    "title": "texts:Title",
    "year": "dates:Year",
}


@hookimpl
def onefold_field_type() -> dict[str, str]:
    return {name: f"onefold_auto.types.{target}" for name, target in _TYPES.items()}


@hookimpl
def onefold_blocker() -> dict[str, str]:
    return {"keys-and-text": "onefold_auto.blocker:KeysAndText"}


@hookimpl
def onefold_featurizer() -> dict[str, str]:
    return {"by-type": "onefold_auto.featurizer:ByType"}


@hookimpl
def onefold_matcher() -> dict[str, str]:
    return {"self-taught": "onefold_auto.matcher:SelfTaught"}


@hookimpl
def onefold_clusterer() -> dict[str, str]:
    return {"cluster-aware": "onefold_auto.clusterer:ClusterAware"}


@hookimpl
def onefold_method() -> dict[str, Method]:
    return {
        "auto": Method(
            ("dedupe", "link"),
            blocker="keys-and-text",
            featurizer="by-type",
            matcher="self-taught",
            clusterer="cluster-aware",
            with_labels={"featurizer": "by-type-and-words", "matcher": "supervised"},
        )
    }
