import json
from datetime import UTC, datetime, timedelta, timezone

import pytest
from aiokafka.partitioner import murmur2
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from warmstart.events import RatingsEvent
from warmstart.fields import describe
from warmstart.log.interface import route_of

EVENT = TypeAdapter(RatingsEvent)


def parse(**fields):
    return EVENT.validate_json(json.dumps({"user": "u", "item": "i", "rating": 1, **fields}))


def test_ids_are_text():
    assert [parse(user=user)["user"] for user in (1, "1", "007")] == ["1", "1", "007"]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("user", bad) for bad in ("", "x" * 201, 1.0, True, None, ["u"], 10**200)),
        *(("rating", bad) for bad in ("4", True, float("nan"), 1e300)),
        *(("time", bad) for bad in (853315200000, -1, "1997-01-15 08:00", "853315200", None)),
        ("ratnig", 4),
    ],
)
def test_a_fault_names_its_field(field, value):
    with pytest.raises(ValidationError) as caught:
        parse(**{field: value})
    assert describe(caught.value).startswith(f"{field}: ")


def test_a_missing_rating_is_not_taken_for_not_seen():
    with pytest.raises(ValidationError):
        EVENT.validate_json('{"user": "u", "item": "i"}')


@given(st.datetimes(datetime(1971, 1, 1), datetime(2099, 1, 1)), st.integers(-720, 720))
def test_a_time_means_the_same_in_any_zone_and_as_seconds(moment, minutes):
    moment = moment.replace(tzinfo=UTC)
    written = moment.astimezone(timezone(timedelta(minutes=minutes))).isoformat()
    assert parse(time=written) == parse(time=moment.timestamp())


@given(st.binary(max_size=60))
def test_a_key_is_routed_as_kafkas_own_clients_route_it(key):
    assert route_of(key) == murmur2(key) & 0x7FFFFFFF
