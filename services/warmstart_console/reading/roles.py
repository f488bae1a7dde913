"""The usual names of columns, in lower case and without spaces or punctuation."""

from warmstart_console.reading.layout import Role


def _ids(nouns: str) -> tuple[str, str]:
    return " ".join(f"{noun}id id{noun}" for noun in nouns.split()), nouns


_USERS = "person customer member reviewer rater visitor profile account reader client"
_ITEMS = "movie film product book joke song track article anime game business recipe video content"
_ITEM_IDS = (*_ids("item"), *_ids(_ITEMS), "iid isbn asin sku")

USER = Role("user", (*_ids("user"), *_ids(_USERS), "uid username"))
ITEM = Role("item", (*_ITEM_IDS, "title movietitle itemname productname"))
RATING = Role(
    "rating",
    (
        "rating ratings score stars starrating userrating myrating bookrating overall",
        "vote rate grade value",
    ),
)
WEIGHT = Role("weight", ("weight",), required=False)
ASKED = Role("asked", ("asked",), required=False)
TIME = Role(
    "time",
    (
        "timestamp datetime unixtime unixtimestamp unixreviewtime timestampms ts epoch",
        "ratedat ratingtime ratingtimestamp ratingdate daterated eventtime",
        "date reviewdate",
        "time reviewtime when",
        "modified modifiedat updated updatedat",
        "created createdat",
    ),
    required=False,
)
CLOCK = Role("clock", ("time timeofday clock hour",))

ID = Role("id", ("itemid", f"id {_ids(_ITEMS)[0]}", *_ITEM_IDS))
TITLE = Role(
    "title",
    (
        "title movietitle booktitle itemtitle producttitle",
        "name itemname moviename productname",
        "movie film",
    ),
    required=False,
)
AVAILABLE = Role("available", ("available isavailable", "instock active"), required=False)

ARM = Role("arm", (*_ids("arm"), *_ids("action variant"), *_ids("item")))
REWARD = Role("reward", ("reward", "click clicked conversion converted outcome"))
PROBABILITY = Role(
    "probability", ("probability propensity propensityscore pscore prob actionprob",)
)
EXPERIMENT = Role("experiment", (*_ids("experiment test"), "clickabilitytestid"), required=False)


RATE = Role("rate", ("rate rates ctr clickrate conversionrate probability",), required=False)
PULLS = Role("pulls", ("pulls impressions trials views visitors",), required=False)
SUCCESSES = Role("successes", ("successes clicks conversions reward rewards",), required=False)
