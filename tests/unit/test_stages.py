"""The stage rules, without Kafka or Redis."""

from collections import defaultdict

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from warmstart import limits
from warmstart.catalogue import Catalogue, Item
from warmstart.interviews.advisor import Advisor
from warmstart.interviews.outcome import Turn
from warmstart.interviews.profile import Profile
from warmstart.interviews.stages import advance
from warmstart.methods.fallback import Fallback
from warmstart.methods.model import Model
from warmstart.scale import Scale
from warmstart.state.profiles import decode, encode

ITEMS = list("abcdefghijkl")
STARS = Scale(0, 5)


class Service:
    """Three stages of two questions, asked and recommended in alphabetical order."""

    def __init__(self, items=ITEMS):
        counts = np.arange(len(items), 0, -1) * 1000.0
        method = Fallback(counts, counts * np.linspace(5, 1, len(items)), (2, 2, 2))
        self.model = Model("v1", items, counts, STARS, {"popu": method, "dtree": method}, "popu")
        self.profiles, self.catalogue, self.now = defaultdict(Profile), Catalogue({}), 1000
        self.questions, self.recommendations, self.rewards, self.refused = [], [], [], []

    def take(self, *events):
        turns = defaultdict(list)
        for event in events:
            self.now += 1
            turns[event["user"]].append(Turn(event, self.now, "v1"))
        advisors = {"v1": Advisor(self.model, self.catalogue)}
        outcome = advance(self.profiles, turns, advisors, self.catalogue, STARS)
        for name in "questions", "recommendations", "rewards", "refused":
            getattr(self, name).extend(getattr(outcome, name))
        return self

    @property
    def asked(self):
        return [(each["stage"], names(each)) for each in self.questions]


def names(event):
    return "".join(item["id"] for item in event["items"])


def rate(items, rating=4, **fields):
    return [{"user": "u", "item": item, "rating": rating, **fields} for item in items]


def event(kind, **fields):
    return {"type": kind, "user": "u", **fields}


def test_answers_close_each_stage_and_rated_items_are_not_recommended():
    service = Service().take(event("start"), *rate("ab"), *rate("cd", None), *rate("ef", 0))
    assert service.asked == [(1, "ab"), (2, "cd"), (3, "ef")]
    assert list(map(names, service.recommendations)) == ["cdghijkl"]


def test_an_item_rated_off_the_models_scale_is_neither_asked_again_nor_recommended():
    service = Service().take(event("start"), *rate("abcdef", -1))
    assert service.asked == [(1, "ab"), (2, "cd"), (3, "ef")]
    assert list(map(names, service.recommendations)) == ["ghijkl"]


def test_a_first_rating_starts_the_user_and_unasked_items_are_never_asked():
    assert Service().take(*rate("a"), *rate("d"), *rate("bc")).asked == [(1, "bc"), (2, "ef")]


def test_history_starts_nobody_and_is_not_asked_again():
    service = Service().take(event("history", ratings=[("a", 3, 0, False), ("c", 0, 0, False)]))
    assert service.asked == []
    assert service.take(event("start")).asked == [(1, "bd")]


def test_the_latest_answer_stands_and_the_stage_advances_once():
    service = Service().take(event("start"), *rate("a", 5, time=30), *rate("a", 1, time=10))
    service.take(*rate("bb", 2, time=20), *rate("b", 3, time=25), *rate("a", 5, time=30))
    assert service.asked == [(1, "ab"), (2, "cd")]
    assert service.profiles["u"].ratings == {"a": (5, 30, True), "b": (3, 25, True)}


def test_a_quiet_stage_closes_and_a_silent_one_ends_the_questionnaire():
    service = Service().take(event("start"), *rate("a"), event("close"))
    assert service.asked == [(1, "ab"), (2, "cd")]
    assert not service.recommendations
    assert len(service.take(event("close"), event("close")).recommendations) == 1


def test_a_timer_does_not_close_the_stage_of_a_user_who_has_spoken_since():
    service = Service().take(event("start"), *rate("a"), event("close", idle_since=1001))
    assert service.asked == [(1, "ab")]


def test_a_user_who_left_takes_up_their_stage_again():
    service = Service().take(event("start"), *rate("ab"), event("close"), event("start"))
    assert service.asked == [(1, "ab"), (2, "cd"), (2, "cd")]
    assert len(service.take(*rate("cdef"), event("start")).recommendations) == 2


def test_a_small_catalogue_ends_the_questionnaire_early_and_once():
    service = Service(list("abc")).take(event("start"), *rate("abc", None), event("start"))
    assert service.asked == [(1, "ab"), (2, "c")]
    assert list(map(names, service.recommendations)) == ["abc"]


def test_an_unavailable_item_is_replaced_in_an_open_stage():
    service = Service().take(event("start"))
    service.catalogue = Catalogue(dict.fromkeys("ac", Item(available=False)))
    service.take(*rate("b"), *rate("defgh", None))
    assert service.asked == [(1, "ab"), (1, "d"), (2, "ef"), (3, "gh")]
    assert list(map(names, service.recommendations)) == ["defghijkl"]


def test_a_new_item_is_the_last_question_of_about_a_quarter_of_users():
    service = Service()
    service.catalogue = Catalogue({"Z": Item(added=5)})
    for user in map(str, range(400)):
        service.take(*rate("labcd", user=user))
    assert 70 < service.asked.count((3, "eZ")) < 130


def test_a_decision_is_rewarded_once_by_liking_a_recommended_item():
    service = Service().take(event("start", decision="D"), *rate("abcdef", 5), *rate("g", 3))
    assert service.rewards == []
    assert service.take(*rate("hi", 4)).rewards == [
        {"decision": "D", "user": "u", "reward": 1, "time": 1009}
    ]


def test_a_decision_can_be_rewarded_by_finishing_but_not_by_leaving():
    start = event("start", decision="D", reward_on="finish")
    assert len(Service().take(start, *rate("abcdef", None)).rewards) == 1
    assert Service().take(start, event("close")).rewards == []
    assert Service().take(start, *rate("abcde"), event("close")).rewards == []
    assert Service([]).take(start).rewards == []


def test_a_start_after_a_first_rating_still_sets_the_method_and_the_decision():
    start = event("start", method="dtree", decision="D")
    interview = Service().take(*rate("l"), start).profiles["u"].interview
    assert (interview.wish, interview.decision) == ("dtree", "D")
    too_late = Service().take(*rate("la"), start).profiles["u"].interview
    assert (too_late.wish, too_late.decision) == (None, None)


def test_an_answer_after_leaving_is_still_known_to_have_been_asked():
    service = Service().take(event("start"), event("close"), *rate("a", time=1))
    assert service.profiles["u"].ratings["a"] == (4, 1, True)


def test_a_forget_that_was_overtaken_spares_later_ratings_but_no_future_dated_ones():
    service = Service().take(*rate("a", time=100), *rate("b", time=200), *rate("c", time=9000))
    assert list(service.take(event("forget", time=150)).profiles["u"].ratings) == ["b"]


def test_a_forget_dated_by_the_whole_second_covers_all_of_that_second():
    old = rate("a", time=100.6)
    service = Service().take(*old, *rate("b", time=101), event("forget", time=100), *old)
    assert list(service.profiles["u"].ratings) == ["b"]


def test_a_forget_dated_far_ahead_does_not_shut_the_user_out():
    service = Service().take(*rate("a"), event("forget", time=4e9), *rate("b", time=1100))
    assert list(service.profiles["u"].ratings) == ["b"]


def test_forgetting_holds_against_older_events_but_allows_a_fresh_start():
    old = [event("start", time=5), *rate("a", time=6), event("history", ratings=[("b", 1, 0, 0)])]
    service = Service().take(*old, event("forget", time=7.5), *old)
    assert service.profiles["u"] == Profile(forgotten=7.5)
    service.take(*rate("c"), event("forget", time=7.5))
    assert list(service.profiles["u"].ratings) == ["c"]
    assert len({each["id"] for each in service.questions}) == len(service.questions) == 3


def test_a_model_that_knows_little_of_the_catalogue_asks_everyone_about_the_rest():
    def unknown_items_asked(listed):
        service = Service()
        service.catalogue = Catalogue({f"{n:03}": Item() for n in range(listed)})
        for user in map(str, range(50)):
            service.take(*({**each, "user": user} for each in [event("start"), *rate("abcd")]))
        return {item["id"] for each in service.questions for item in each["items"]} - set(ITEMS)

    assert len(unknown_items_asked(listed=500)) > 75
    assert unknown_items_asked(listed=len(ITEMS)) == set()


def test_a_user_who_left_goes_on_once_they_have_answered_their_stage():
    service = Service().take(event("start"), event("close"), *rate("a"))
    assert (service.asked, len(service.recommendations)) == ([(1, "ab")], 1)
    service.take(*rate("bcdef"))
    assert service.asked == [(1, "ab"), (2, "cd"), (3, "ef")]
    assert names(service.recommendations[1]) == "ghijkl"


def test_ratings_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "RATINGS_PER_USER", 2)
    service = Service().take(*rate("abca"))
    assert [turn.event["item"] for turn, _ in service.refused] == ["c"]


USERS = st.sampled_from("uvw")
EVENTS = st.fixed_dictionaries(
    {"user": USERS, "item": st.sampled_from(ITEMS), "rating": st.none() | st.integers(0, 5)}
) | st.fixed_dictionaries({"user": USERS, "type": st.sampled_from(["start", "close", "forget"])})
EVENTS |= st.fixed_dictionaries(
    {"user": USERS, "type": st.just("start"), "method": st.just("dtree")}
)


@given(st.lists(EVENTS, min_size=10, max_size=80))
def test_the_result_does_not_depend_on_how_the_log_is_cut_into_batches(events):
    whole, singly = Service().take(*events), Service()
    for each in events:
        singly.take(each)
        singly.profiles.update({user: decode(encode(p)) for user, p in singly.profiles.items()})
    assert whole.profiles == singly.profiles
    for topic in "questions", "recommendations":
        by_id = [{each["id"]: each for each in getattr(run, topic)} for run in (whole, singly)]
        assert by_id[0] == by_id[1]
        assert len(by_id[0]) == len(getattr(whole, topic))


@given(st.lists(EVENTS, max_size=80))
def test_an_open_question_is_never_one_that_is_answered(events):
    service = Service()
    for each in events:
        profile = service.take(each).profiles[each["user"]]
        if interview := profile.open_interview:
            assert interview.questions
            assert profile.ratings.keys().isdisjoint(interview.questions)
