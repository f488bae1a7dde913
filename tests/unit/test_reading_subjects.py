"""Catalogues, decision logs and arm rates."""

import json

import pytest

from warmstart.errors import InvalidInputError
from warmstart_console.reading import Item, read_arm_rates, read_decisions, read_items


@pytest.fixture
def saved(tmp_path):
    def saved(text, encoding="utf-8"):
        (tmp_path / "file").write_text(text, encoding)
        return tmp_path / "file"

    return saved


@pytest.mark.parametrize(
    ("name", "count", "item", "title"),
    [
        ("eachmovie/Movie.txt", 1_628, "97", "Hate (La Haïne)"),
        ("movielens-small/movies.csv", 9_742, "11", "American President, The (1995)"),
        ("movietweetings/movies.dat", 10_506, "0004936", "The Bank (1915)"),
    ],
)
def test_public_catalogues_load_whole_in_either_encoding(data, saved, name, count, item, title):
    items = read_items(data / name)
    assert len(items) == count
    assert Item(item, title, None) in items
    windows = (data / name).read_text().encode("cp1252", "replace").decode("cp1252")
    assert read_items(saved(windows, "cp1252")) == read_items(saved(windows))


@pytest.mark.parametrize(
    "text",
    [
        "1|Cité, La|01-Jan-1995||http://a|0|1\n2|1984|01-Jan-1984||http://b|1|0\n3|Time||||0|0",
        "1::Cité, La::Drama|War\n2::1984::Drama|War\n3::Time::Drama|War",
        'Name,Movie ID\n"Cité, La",1\n1984,2\nTime\0,3',
        "id\tmovie\n1\told\n1\tCité, La\n2\t1984\n3\tTime",
    ],
)
def test_the_layouts_of_a_catalogue(saved, text):
    titles = [(item.id, item.title) for item in read_items(saved(text, "latin-1"))]
    assert titles == [("1", "Cité, La"), ("2", "1984"), ("3", "Time")]


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ('1\t"Weird Al" Live\n', '"Weird Al" Live'),
        ('"1";"The \\"Best\\""\n', 'The "Best"'),
        ('id,title\n1,"Two\nlines"\n', "Two lines"),
        ("1\t\thttp://example.org\n", None),
    ],
)
def test_awkward_titles(saved, text, title):
    assert read_items(saved(text)) == [Item("1", title, None)]


def test_a_catalogue_gives_availability_and_names_its_bad_rows(saved, capsys):
    text = f"id,title,available\na,,no\nb,B,\nc,C,perhaps\nd,{'x' * 501},yes\n"
    assert read_items(saved(text)) == [Item("a", None, False), Item("b", "B", True)]
    warning = capsys.readouterr().err
    assert "line 4: the available 'perhaps'" in warning
    assert "longer than 500" in warning


def test_a_guessed_code_page_and_missing_titles_are_remarked_on(saved, capsys):
    assert read_items(saved("id,titel\n1,Über uns\n", "cp1252")) == [Item("1", None, None)]
    remarks = capsys.readouterr().err
    assert "cp1252" in remarks
    assert "'titel'" in remarks


def test_the_open_bandit_log_loads_whole(data):
    log = read_decisions(data / "open-bandit/bts.csv")
    assert (len(log), len(log.arms), log.rejected.count) == (10_000, 80, 0)
    assert (log.arms[log.arm[0]], log.probability[0]) == ("79", 0.087125)


def test_exported_decisions_read_back(saved):
    shared = {"id": "d", "experiment": "home", "user": "u", "policy": "ts", "time": 60.5}
    decisions = [("b", 0.25, 1), ("a", 1e-05, None), ("a", 0, 1), ("a", 0.5, 7)]
    lines = (
        json.dumps(shared | {"arm": arm, "probability": probability, "reward": reward})
        for arm, probability, reward in decisions
    )
    log = read_decisions(saved("\n".join(lines)))
    assert [log.arms[arm] for arm in log.arm] == ["b", "a"]
    assert (log.reward.tolist(), log.probability.tolist()) == ([1, 0], [0.25, 1e-05])
    assert (log.experiments, log.time.tolist()) == (["home"], [60.5, 60.5])
    assert [line for line, _ in log.rejected.first] == [3, 4]


@pytest.mark.parametrize(
    "text",
    [
        "arm,probability,position,reward\na,0.5,top,1\nb,0.5,,\n",
        '{"arm": "a", "probability": 0.5, "reward": 1}\n{"arm": "b", "probability": 0.5}',
    ],
)
def test_a_decision_without_a_reward_earned_nothing(saved, text):
    assert read_decisions(saved(text)).reward.tolist() == [1, 0]


def test_decisions_need_their_probabilities(saved):
    with pytest.raises(InvalidInputError, match="which column is the probability"):
        read_decisions(saved("arm,reward\na,1\n"))


def test_the_upworthy_tests_load_whole(data):
    tests = read_arm_rates(data / "upworthy/arms.csv")
    assert (len(tests), sum(map(len, tests)), tests[0][0]) == (4_873, 22_666, 68 / 2629)


@pytest.mark.parametrize(
    ("text", "rates"),
    [
        ("0.05\n0.5\n", [[0.05, 0.5]]),
        ('Our arms\n\n"CTR"\n"5%"\n"0,5"\n', [[0.05, 0.5]]),
        ("test;views;clicks\nb;2.000;100\na;10;5\nb;4;1\nb;0;0\nb;1;2", [[0.05, 0.25], [0.5]]),
    ],
)
def test_rates_come_as_a_column_or_as_counts(saved, capsys, text, rates):
    assert [test.tolist() for test in read_arm_rates(saved(text))] == rates
    assert ("rejected 2 rows" in capsys.readouterr().err) == ("views" in text)


def test_rates_with_bare_decimal_commas_are_refused_rather_than_split(saved):
    with pytest.raises(InvalidInputError):
        read_arm_rates(saved("0,05\n0,5\n"))
