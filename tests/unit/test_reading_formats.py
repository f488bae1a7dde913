"""The same ratings, however they were saved."""

import csv
import gzip
import io
import json
import os
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from warmstart.errors import InvalidInputError
from warmstart_console.reading import read_ratings
from warmstart_console.reading_options import NO_OPTIONS, ReadOptions

CLEAN = "user,item,rating\nZoë,007,4.5\nBo,7,2\n"
ROWS = [("Zoë", "007", 4.5), ("Bo", "7", 2)]
RECORDS = [dict(zip(("User", "item", "rating"), row, strict=True)) for row in ROWS]


def rows(path, options=NO_OPTIONS):
    reading = read_ratings(path, options)
    assert reading.rejected.count == 0
    table = reading.ratings
    ids = [table.users[n] for n in table.user], [table.items[n] for n in table.item]
    return list(zip(*ids, table.rating, *([] if table.time is None else [table.time]), strict=True))


@pytest.mark.parametrize(
    "content",
    [
        "sep=;\nuser;item;rating\nZoë;007;4,5\nBo;7;2",
        "# Exported: 2024, by us\nDetails,,Values\n" + CLEAN,
        "user,item,rating,\r\nZoë,007,4.5,\rBo,7,2,\n,,,\n \n",
        '"Zoë", "007", "4.5" \n"Bo", "7", "2" \n',
        "Zoë  007 4.5\nBo   7   2\n",
        "User-ID|Book-Rating (1–5)|ISBN\nZoë|４．５|007\nBo|2|7\n",
        json.dumps(RECORDS, indent=2),
        "".join(f"{json.dumps(record)},\n\n" for record in RECORDS),
        CLEAN.encode("utf-16-le"),
        gzip.compress(CLEAN.encode("utf-16"), mtime=0),
    ],
)
def test_a_resaved_file_reads_like_the_clean_one(tmp_path, content):
    (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
    assert rows(tmp_path / "file") == ROWS


@pytest.mark.parametrize("name", ["it's [1]*.csv", "'); DROP TABLE lines; --", "r.parquet.gz"])
def test_a_files_name_is_only_text(tmp_path, name):
    (tmp_path / "it's 1.csv").write_text("user,item,rating\nx,y,1\n")
    (tmp_path / name).write_text(CLEAN)
    assert rows(tmp_path / name) == ROWS


def test_a_pipe_is_read():
    outlet, inlet = os.pipe()
    with os.fdopen(inlet, "w") as file:
        file.write(CLEAN)
    assert rows(Path(f"/dev/fd/{outlet}")) == ROWS
    os.close(outlet)


def test_an_accent_far_into_a_windows_file_is_read(tmp_path):
    (tmp_path / "file").write_bytes(("Bo,7,2\n" * 200_000 + "Zoë,007,4.5\n").encode("cp1252"))
    assert rows(tmp_path / "file") == ROWS[::-1]


@pytest.mark.parametrize(
    ("user", "encoding"),
    [
        *((user, code) for user in ("€5", "Brand™", "12 €", "Olè") for code in ("utf-8", "cp1252")),
        ("Ирония судьбы", "cp1251"),
        ("Κυνόδοντας", "cp1253"),
        ("七人の侍、東京物語、千と千尋の神隠し", "cp932"),
        ("a", "utf-16-le"),
    ],
)
def test_text_needs_no_option_in_the_usual_encodings(tmp_path, user, encoding):
    (tmp_path / "file").write_text(f"user;item;rating\n{user};1;4\n{user};2;5\n", encoding)
    assert rows(tmp_path / "file") == [(user, "1", 4), (user, "2", 5)]


def test_too_little_text_to_tell_its_code_page_by_is_refused(tmp_path):
    (tmp_path / "file").write_text("千と千尋の神隠し;1;4\n千と千尋の神隠し;2;5\n", "cp932")
    with pytest.raises(InvalidInputError, match="--encoding"):
        rows(tmp_path / "file")


def test_utf8_with_a_stray_byte_is_refused_rather_than_garbled(tmp_path):
    (tmp_path / "file").write_bytes("Amélie,1,4\n".encode() * 50 + "Café,1,2\n".encode("cp1252"))
    with pytest.raises(InvalidInputError, match="not utf-8"):
        rows(tmp_path / "file")


def test_another_encoding_is_an_option(tmp_path):
    (tmp_path / "file").write_bytes("Łukasz,1,4\n".encode("cp1250"))
    assert rows(tmp_path / "file", ReadOptions(encoding="cp1250")) == [("Łukasz", "1", 4)]
    with pytest.raises(InvalidInputError, match="--encoding"):
        rows(tmp_path / "file", ReadOptions(encoding="utf-8"))


def test_parquet_keeps_its_types(tmp_path):
    votes = "SELECT 7 AS user, '007' AS item, 0.1::FLOAT AS rating, to_timestamp(60.5) AS time"
    duckdb.sql(votes).write_parquet(str(tmp_path / "file"))
    assert rows(tmp_path / "file") == [("7", "007", 0.1, 60.5)]


def test_a_workbook_gives_its_one_table_and_asks_which_of_two(tmp_path):
    workbook, path = openpyxl.Workbook(), tmp_path / "file.xlsx"
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("Votes")
    for row in [], [None, "user", "item", "rating", "time"]:
        sheet.append(row)
    sheet.append([None, 7, "007", 4.5, datetime(1970, 1, 2, 1)])
    workbook.save(path)
    assert rows(path) == [("7", "007", 4.5, 25 * 3600)]

    workbook.copy_worksheet(sheet).append([None, 8, 8, "bad"])
    workbook.save(path)
    with pytest.raises(InvalidInputError, match="--sheet"):
        read_ratings(path)
    assert read_ratings(path, ReadOptions(sheet="Votes Copy")).rejected.first[0][0] == 4


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(CLEAN.encode(), mtime=0)[:-9],
        b"PAR1 no",
        b"PK\x03\x04 no",
        bytes(range(256)),
        b'[{"a"',
    ],
)
def test_a_damaged_file_fails_under_its_name(tmp_path, content):
    (tmp_path / "damaged").write_bytes(content)
    with pytest.raises(InvalidInputError, match="damaged: "):
        read_ratings(tmp_path / "damaged")


IDS = st.text("0123456789", min_size=1, max_size=6) | st.from_regex(
    r"[A-Za-z][a-zéü0-9 ,;|\"']{0,8}[a-z]", fullmatch=True
)
VOTES = st.dictionaries(
    st.tuples(IDS, IDS),
    st.tuples(st.integers(1, 10).map(lambda n: n / 2), st.integers(2 * 10**8, 2 * 10**9)),
    min_size=1,
    max_size=20,
)
NAMES = [
    ("user", "User ID", "CUSTOMER"),
    ("item", "movieId"),
    ("rating", "Stars"),
    ("time", "Date"),
]
TIME_FORMATS = ["%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y %H:%M:%S", "%m/%d/%y %I:%M:%S %p", "s", "ms"]


def spell(seconds, time_format):
    unix = {"s": seconds, "ms": seconds * 1000}
    return unix.get(time_format) or datetime.fromtimestamp(seconds, UTC).strftime(time_format)


@given(votes=VOTES, data=st.data())
def test_random_ratings_in_random_dialects_read_back_exactly(tmp_path_factory, votes, data):
    def choose(*choices):
        return data.draw(st.sampled_from(choices))

    # The 25th of a month, so that the dates prove their own order.
    votes["u1", "i1"] = (3.0, 854_150_400)
    time_format, point, header = choose(*TIME_FORMATS), choose(".", ","), choose(True, False)
    table = [
        [*pair, str(rating).replace(".", point), spell(time, time_format), "a note"]
        for pair, (rating, time) in votes.items()
    ]
    if header:
        order = data.draw(st.permutations(range(5)))
        names = [*(choose(*usual) for usual in NAMES), "remark"]
        table = [[row[n] for n in order] for row in [names, *table]]
    table.insert(data.draw(st.integers(0, len(table))), [])
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=choose(",", ";", "\t", "|"),
        quoting=choose(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
        lineterminator=choose("\n", "\r\n", "\r"),
    ).writerows(choose([], [["Our ratings"]]) + table)
    content = text.getvalue().encode(choose("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    path = tmp_path_factory.mktemp("dialect") / "file"
    path.write_bytes(choose(bytes, gzip.compress)(content))

    written = [(*pair, *vote) for pair, vote in votes.items()]
    assert rows(path) == sorted(written, key=lambda vote: vote[3])
