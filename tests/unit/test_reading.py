"""What the columns of a ratings file mean, and what is refused."""

import json
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from warmstart.errors import InvalidInputError, TooLittleDataError
from warmstart.ratings import infer_scale
from warmstart.scale import Scale
from warmstart_console.commands.inspect import command as inspect
from warmstart_console.reading import read_ratings, summarize
from warmstart_console.reading_options import ReadOptions

FILES = Path(__file__).parents[1] / "files"
EXPECTED = json.loads((FILES / "expected.json").read_text())
HEADER = "user,item,rating\n"
TIMED = "user;item;rating;time\n"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.delenv("WARMSTART_SCALE", raising=False)

    def read(text, **options):
        (tmp_path / "ratings").write_text(text)
        return read_ratings(tmp_path / "ratings", ReadOptions(**options))

    return read


def rows(reading):
    table = reading.ratings
    columns = zip(table.user, table.item, table.rating.tolist(), strict=True)
    return [(table.users[user], table.items[item], rating) for user, item, rating in columns]


@pytest.mark.parametrize("name", EXPECTED)
def test_inspect_reports_each_sample_file_as_expected(name):
    expected = dict(EXPECTED[name])
    result = CliRunner().invoke(inspect, [str(FILES / name), "--json"])
    message = f"{result.stderr} {result.exception}"
    assert all(words in message for words in expected.pop("message_names", []))
    if expected.pop("refused", False):
        assert isinstance(result.exception, InvalidInputError)
    else:
        assert json.loads(result.stdout).items() >= expected.items()


def test_inspect_shows_what_was_understood_and_takes_options():
    options = ["--column", "time=", "--scale", "0:10", "--separator", ","]
    shown = CliRunner().invoke(inspect, [str(FILES / "columns-reordered.csv"), *options]).stdout
    for words in ("'User ID'", "0:10, liked from 7.5", "'Timestamp', 'Comment'", "no times"):
        assert words in shown


def test_the_options_load_without_the_heavy_libraries():
    code = "import sys, warmstart_console.commands.inspect; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "duckdb"} & set(loaded)


@pytest.mark.parametrize(
    ("name", "ratings", "users", "items", "scale"),
    [
        ("eachmovie/votes.csv.gz", 1_009_402, 5_055, 1_619, "0:5"),
        ("eachmovie/Vote.txt", 68_012, 2_323, 300, "0:5"),
        ("eachmovie/Vote_first5.txt", 5, 1, 5, "0:5"),
        ("movielens-small/ratings.csv", 100_836, 610, 9_724, "0.5:5"),
        ("movietweetings/ratings.dat", 100_000, 16_554, 10_506, "0:10"),
        ("jester/ratings.csv.gz", 363_209, 5_000, 100, "-10:10"),
        ("book-crossing/ratings.csv", 39_268, 4_287, 29_248, "0:10"),
    ],
)
def test_public_data_sets_load_whole(data, name, ratings, users, items, scale):
    facts = summarize(read_ratings(data / name))
    found = [facts[field] for field in ("ratings", "users", "items", "scale", "rejected")]
    assert found == [ratings, users, items, scale, 0]


def test_the_latest_rating_of_a_pair_stands_and_ties_keep_the_file_order(read):
    reading = read(TIMED + "b;x;1;300\na;x;2;200\na;y;3;200\nb;x;4;100\na;y;5;200\na;x;1;\nc;x;3;")
    assert rows(reading) == [("c", "x", 3), ("a", "x", 2), ("a", "y", 5), ("b", "x", 1)]
    assert reading.superseded == 3


def test_a_rejected_row_replaces_nothing_and_adds_no_ids(read):
    reading = read(HEADER + "a,x,4\na,x,bad\nb,y,bad\n")
    assert rows(reading) == [("a", "x", 4)]
    assert (reading.ratings.users, reading.ratings.items, reading.scale) == (["a"], ["x"], None)


def test_an_export_reads_back_whole(read):
    exported = [
        {"user": " a\n", "item": "007", "rating": None, "time": None, "asked": True},
        {"user": "Total", "item": "1.10", "rating": 3.5, "time": 30_000.123456, "asked": False},
    ]
    table = read("\n".join(map(json.dumps, exported))).ratings
    assert (table.users, table.items) == ([" a\n", "Total"], ["007", "1.10"])
    np.testing.assert_array_equal(table.rating, [np.nan, 3.5])
    np.testing.assert_array_equal(table.time, [np.nan, 30_000.123456])
    assert table.asked.tolist() == [True, False]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("9;9;;100", "the rating is empty"),
        ("9;9;NaN;100", "the rating 'NaN' is not a number"),
        ("9;9;1_0;100", "is not a number"),
        ("9;9;55;100", "the rating '55' is outside the scale 1:5"),
        (";9;3;100", "the user is empty"),
        (f"9;{'x' * 201};3;100", "longer than 200"),
        ("9;9;3;1997-07-15 15:04:05 BST", "BST' is not a date"),
        ("9;9;3;soon", "the time 'soon' is not a date"),
        ("9;9;3;8533152000", "between 1970 and 2100"),
        ("9;3;100", "too few cells"),
        ("9;9;3;5;100", "more cells"),
        ('9;"9;3;100', "a quote"),
        ("Total;9;3;", "totals"),
    ],
)
def test_a_bad_row_is_named_by_its_true_line(read, row, reason):
    reading = read(f"Report\n\n{TIMED}1;1;1;100\n\n\n1;2;5;100\n1;3;4;100\n{row}\n\n")
    assert len(reading.ratings) == 3
    [(line, explanation)] = reading.rejected.first
    assert line == 9
    assert reason in explanation


def test_lines_are_counted_past_a_cell_of_several_lines(read):
    reading = read('user,item,rating,note\n1,1,4,"good,\n\nreally"\n1,2,bad,\n')
    assert [line for line, _ in reading.rejected.first] == [5]


def test_stray_quotes_swallow_no_other_row(read):
    reading = read('user,item,rating,note\n1,1,4,"so\n1,2,2,ok\n1,3,5,a 12"\n1,4,1,"no\n1,5,3,\n')
    assert [item for _, item, _ in rows(reading)] == ["2", "3", "5"]
    assert [line for line, _ in reading.rejected.first] == [2, 5]


@pytest.mark.parametrize("first", ["1,1,bad", "u1,,", '"1,1,3'])
def test_a_bad_first_row_is_not_taken_for_a_header_or_a_title(read, first):
    assert read(f"{first}\n1,2,4\n1,3,2\n1,4,5\n").rejected.count == 1


def test_all_bad_rows_are_counted_and_the_first_named(read):
    rejected = read(HEADER + "1,1,4\n" * 3000 + "1,2,bad\n" * 25).rejected
    assert (rejected.count, rejected.first[0][0]) == (25, 3002)
    assert str(rejected).endswith("and 15 more")


@pytest.mark.parametrize(
    "time",
    [
        "1997-01-15T20:30:00Z",
        "1997-01-16T02:00:00+05:30",
        "1997-01-15 21:30+0100",
        "1997-01-15 21:30:00 +0100",
        "1997-01-15 12:30:00.000 -08:00",
        "1997-01-15t20:30:00z",
        "1997-01-15 20:30:00 UTC",
        "1997-01-15 8:30 PM",
        "1/15/1997, 8:30:00\u202fPM",
        "15.01.1997, 20:30:00",
        "Jan 15 1997 8:30 PM",
        "Wed, 15 Jan 1997 21:30:00 +0100",
        "Wed Jan 15 20:30:00 +0000 1997",
        "1997/01/15 20:30:00",
        "15.01.1997 20:30",
        "1/15/97 8:30:00 PM",
        "15 Jan 1997 20:30:00",
        "January 15, 1997 20:30",
        "Wed, 15 Jan 1997 20:30:00 GMT",
        "19970115203000",
        "853360200",
        "853360200000",
        "853360200000000000",
    ],
)
def test_the_usual_spellings_of_a_time(read, time):
    expected = datetime(1997, 1, 15, 20, 30, tzinfo=UTC).timestamp()
    assert read(f"{TIMED}1;1;4;{time}\n").ratings.time.tolist() == [expected]


def test_one_rows_time_zone_does_not_leak_into_the_next(read):
    text = f"{TIMED}1;1;4;1970-01-02 00:00:00 Asia/Tokyo\n1;2;4;1970-01-02 00:00:00\n"
    assert read(text).ratings.time.tolist() == [15 * 3600, 24 * 3600]


@pytest.mark.parametrize(
    "text", ["time,date,user,item,rating\n01:00,1970-01-02,1,1,4", "1 1  4 1970-01-02 01:00:00"]
)
def test_a_date_and_a_time_of_day_in_two_columns_are_joined(read, text):
    assert read(text).ratings.time.tolist() == [25 * 3600]


def test_one_late_date_settles_day_or_month_for_the_whole_file(read):
    text = TIMED + "1;1;4;02/01/1970\n" * 3000 + "1;2;4;13/01/1970\n"
    assert read(text).ratings.time.tolist() == [86_400, 12 * 86_400]


@pytest.mark.parametrize(
    ("text", "remedy", "options"),
    [
        (TIMED + "a;b;4;01/02/1997", "--time-format day-first", {"time_format": "day-first"}),
        (TIMED + "a;b;4;13/02/97\na;b;4;02/13/97", "--time-format", {"time_format": "%d/%m/%y"}),
        (TIMED + "a;b;4;35445,5", "--time-format spreadsheet", {"time_format": "spreadsheet"}),
        ("user,item,score,rating\na,b,9,4", "--column rating=", {"columns": {"rating": "Rating"}}),
        ("user,item,note\na,b,4", "--column rating=", {"columns": {"rating": "note"}}),
        ("a,b,1,4", "--column rating=", {"columns": {"rating": "4"}}),
        ("a,b,853360200,4", "--column rating=", {"columns": {"rating": "4"}}),
        ("wer,item,rating\na,b,4", "--column user=", {"columns": {"user": "1"}}),
        (
            "0,1,2\na,b,4",
            "--header",
            {"header": True, "columns": {"user": "0", "item": "1", "rating": "2"}},
        ),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_option_that_settles_it(read, text, remedy, options):
    with pytest.raises(InvalidInputError, match=remedy):
        read(text)
    assert rows(read(text, **options)) == [("a", "b", 4)]


@pytest.mark.parametrize(
    "text", ["3.5,10,1\n4,20,1\n", "".join(f"1,{n % 5 + 1},{n}\n" for n in range(1, 30))]
)
def test_columns_in_another_order_need_a_header(read, text):
    with pytest.raises(InvalidInputError, match="which column is the rating"):
        read(text)


@pytest.mark.parametrize("text", ["", "\n\n", HEADER, HEADER + "a,b,good\n", '{"user": \n'])
def test_a_file_with_nothing_usable_fails(read, text):
    with pytest.raises(InvalidInputError, match=r"no (usable )?ratings"):
        read(text)


def test_eachmovie_is_known_under_a_header_too_but_weighted_likes_are_not_stars(read):
    header = "person,movie,score,weight\n"
    assert rows(read(header + "a,x,0.6,1\na,y,0.4,0.5")) == [("a", "x", 3), ("a", "y", 0)]
    assert rows(read(header + "a,x,1,1\na,y,0,1")) == [("a", "x", 1), ("a", "y", 0)]


def test_the_scale_comes_from_the_option_before_the_environment(read, monkeypatch):
    monkeypatch.setenv("WARMSTART_SCALE", "1:3")
    text = HEADER + "a,x,2\na,y,4\n"
    assert rows(read(text)) == [("a", "x", 2)]
    assert read(text, scale=Scale(0, 10)).rejected.count == 0


def test_zeros_are_dropped_on_request_and_counted(read):
    reading = read(HEADER + "a,x,0\na,y,1\na,z,9\n", drop_zeros=True)
    assert (len(reading.ratings), reading.dropped_zeros, reading.scale) == (2, 1, Scale(1, 10))


@pytest.mark.parametrize(
    ("ratings", "scale"),
    [
        ([1, 2, 3, 4, 5] * 20 + [55, 99, 10], "1:5"),
        ([1, 2, 3, 4, 5] * 100 + [6, -1], "1:5"),
        ([1, 2, 3, 4, 5] * 10 + [7], "1:5"),
        ([1, 2, 3, 4, 5] * 10 + [6], "1:6"),
        ([1, 2, 3, 4, 5] * 6 + [55, 44], "1:5"),
        ([4, 2, 5, 10], "1:5"),
        ([4] * 12 + [5, 1], "1:5"),
        ([4] * 500 + [1], "1:4"),
        ([2, 3, 4, 5], "1:5"),
        ([0.5, 3, 5], "0.5:5"),
        ([3, 4, 5, 8], "1:10"),
        ([1, 2, 3, 4, 5, 6, 7] * 10, "1:7"),
        ([0, 1, 1, 1], "0:1"),
        ([-1, 1, 1, 1, 1], "-1:1"),
        ([-9.9, -3.2, 0.4, 9.7, 99], "-10:10"),
        ([2, 3, 4, 50, 80, 95], "0:100"),
    ],
)
def test_the_scale_is_inferred_without_strays(ratings, scale):
    assert str(infer_scale(np.array(ratings, float))) == scale


def test_equal_ratings_give_no_scale():
    with pytest.raises(TooLittleDataError):
        infer_scale(np.array([4, 4, np.nan]))
