"""The commands, run as users run them."""

import asyncio
import csv
import json
import subprocess
import sys
import time
from collections import Counter

import pytest

from tests.stacks import embedded_only
from warmstart_console.cli import warmstart
from warmstart_console.generate import write_eachmovie


@pytest.fixture
def up(shell, transport):
    shell.configure(**transport)
    process = shell.serve("up")
    # Other commands must find the stack from its data folder alone.
    shell.env = {name: value for name, value in shell.env.items() if name == "WARMSTART_DATA_DIR"}
    return process


def topic(shell, name):
    return shell.lines("tail", name, "--from-start", "--exit")


def put_experiment(up, arms, **design):
    body = {"arms": arms, "policies": {"ts": {"kind": "thompson"}}, **design}
    up.http.put("/v1/experiments/films", json=body).raise_for_status()


def test_help_loads_nothing_heavy():
    program = (
        "import sys; from warmstart_console.cli import warmstart\n"
        "for name in warmstart.commands: warmstart([name, '--help'], standalone_mode=False)\n"
        "sys.exit(' '.join({'numpy', 'faust', 'sklearn', 'duckdb'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("Usage:") == len(warmstart.commands)


def test_a_command_without_a_stack_says_what_to_do(shell):
    done = shell.run("status", check=False)
    assert done.returncode == 1
    assert "warmstart up" in done.stderr


def test_the_demo_runs_offline_on_generated_ratings(shell):
    printed = shell.run("demo", "--exit").stdout
    for part in (
        "generated",
        "sample interview",
        "recommendations",
        "events a second",
        "earned more",
    ):
        assert part in printed


def test_a_replay_of_eachmovie_serves_every_user(shell, up, transport, data):
    assert shell.lines("status", "--json")[0]["kafka"] == transport.get("kafka")
    folder = data / "eachmovie"
    shell.run("import", folder / "votes.csv.gz", "--items", folder / "Movie.txt")
    shell.run("train", "--method", "adl", "--stages", "10,10,10")
    assert "Stage 3" in shell.run("models", "show").stdout
    shell.run("replay", folder / "Vote.txt")
    events = topic(shell, "recommendations")
    assert len({each["user"] for each in events}) == 2323
    assert {each["model"] for each in events} == {"v1"}
    assert len({str([item["id"] for item in each["items"]]) for each in events}) > 1000
    second = [each for each in topic(shell, "questions") if each["stage"] == 2]
    assert len({str(each["items"]) for each in second}) > 1
    assert topic(shell, "dead-letters") == []


def test_a_log_replay_of_eachmovie_serves_every_user_and_counts_exactly(shell, up, data):
    file = data / "eachmovie" / "Vote.txt"
    with file.open() as lines:
        rows = sorted(
            csv.reader(lines, delimiter="\t"),
            key=lambda r: time.strptime(r[4], "%m/%d/%y %H:%M:%S"),
        )
    scores = {(user, film): float(score) for user, film, score, _, _ in rows}
    pulls = Counter(film for _, film in scores)
    likes = Counter(film for (_, film), score in scores.items() if score >= 0.8)
    arms = [film for film, _ in pulls.most_common(10)]
    put_experiment(up, arms)
    shell.run("replay", file, "--mode", "log", "--experiment", "films")
    assert len({each["user"] for each in topic(shell, "recommendations") if each["items"]}) == 2323
    counted = up.http.get("/v1/experiments/films").json()["policies"]["ts"]["arms"]
    assert counted == {arm: {"pulls": pulls[arm], "reward": likes[arm]} for arm in arms}


@embedded_only
def test_a_replay_follows_the_logs_times(shell, up, tmp_path):
    file = tmp_path / "log.csv"
    file.write_text("user,item,rating,time\na,1,5,853315230\nb,2,1,853315210\nc,3,3,853315220\n")
    shell.run("replay", file, "--mode", "log", "--speed", "20")
    sent = [each["time"] % 100 for each in topic(shell, "ratings") if "rating" in each]
    assert sent == [10, 20, 30]


@embedded_only
def test_import_is_repeatable_guards_the_scale_and_exports_whole(shell, up, tmp_path):
    votes, movies = write_eachmovie(tmp_path / "generated", 150, 40, seed=0)
    shell.run("import", votes, "--items", movies)
    stored = shell.run("export", "ratings").stdout
    shell.run("import", votes)
    assert sorted(shell.run("export", "ratings").stdout.split()) == sorted(stored.split())
    (tmp_path / "export.jsonl").write_text(stored)
    original, exported = (shell.lines("inspect", f, "--json")[0] for f in (votes, "export.jsonl"))
    for fact in "ratings", "users", "items", "mean", "first_time", "last_time":
        assert exported[fact] == pytest.approx(original[fact])

    faults = {
        "u,1,9\nv,2,7\n": "stored scale",
        "u,1,1\nv,2,0.5\n": "--scale 0:5",
        "u,1,good\n": "good",
    }
    for rows, cause in faults.items():
        (tmp_path / "other.csv").write_text(f"user,item,rating\n{rows}")
        done = shell.run("import", "other.csv", check=False)
        assert (done.returncode, cause in done.stderr) == (1, True), done.stderr
    assert topic(shell, "questions") == []

    shell.configure(scale="0:10")
    assert shell.lines("status", "--json")[0]["scale"] == "0:5"
    shell.run("import", "--items", movies)
    assert shell.lines("status", "--json")[0]["scale"] == "0:5"
    (tmp_path / "other.csv").write_text("user,item,rating\nu,1,9\n")
    shell.run("import", "other.csv")
    assert shell.lines("status", "--json")[0]["scale"] == "0:10"


@embedded_only
def test_a_catalogue_takes_the_options_that_its_refusal_names(shell, up, tmp_path):
    (tmp_path / "votes.csv").write_text("user,item,rating\nu,1,5\nu,2,1\n")
    (tmp_path / "films.csv").write_text("id,title\n1,Брат\n", "cp1251")
    shell.run("import", "votes.csv", "--items", "films.csv", "--encoding", "cp1251")

    (tmp_path / "filme.csv").write_text("Nummer,Titel\n2,Das Boot\n")
    refusal = shell.run("import", "votes.csv", "--items", "filme.csv", check=False).stderr
    assert "--column id=NAME" in refusal
    assert "imported alone" in refusal
    shell.run("import", "--items", "filme.csv", "--column", "id=1", "--column", "title=Titel")
    offered = up.http.post("/v1/recommendations", json={"user": "new"}).json()["items"]
    assert {item["title"] for item in offered} == {"Брат", "Das Boot"}


@embedded_only
def test_exported_decisions_carry_their_rewards_into_an_estimate(shell, up, tmp_path):
    put_experiment(up, ["a", "b"], reward_window=1)
    requests = [{"experiment": "films", "user": user} for user in range(400)]
    at_once = time.time()
    made = up.http.post("/v1/decisions", json=requests).json()
    paid = [{"decision": d["id"], "reward": 1, "time": at_once} for d in made if d["arm"] == "a"]
    up.http.post("/v1/rewards", json=paid).raise_for_status()
    up.http.delete("/v1/users", params={"user": "0"}).raise_for_status()
    time.sleep(1)
    (tmp_path / "log.jsonl").write_text(exported := shell.run("export", "decisions").stdout)
    rows = list(map(json.loads, exported.splitlines()))
    assert [row["reward"] for row in rows] == [each["arm"] == "a" for each in made[1:]]
    [estimate] = shell.lines("estimate", "log.jsonl", "--policy", "random", "--json")
    # The service's draws have no seed, so the estimate is checked against those that it made.
    weights = [0.5 / each["probability"] for each in made[1:]]
    earned = sum(w for w, each in zip(weights, made[1:], strict=True) if each["arm"] == "a")
    assert estimate["ips"] == pytest.approx(earned / len(weights))
    assert estimate["snips"] == pytest.approx(earned / sum(weights))
    assert estimate["low"] < estimate["snips"] < estimate["high"]


@embedded_only
async def test_a_dead_letter_can_be_sent_again_once_its_cause_is_mended(stack, shell, redis):
    shell.configure(redis=redis.url)
    await stack.produce("rewards", {"experiment": "films", "arm": "a", "reward": 1}, b"{bad\x1b[2J")
    listed = (await asyncio.to_thread(shell.run, "dead-letters", "list")).stdout
    assert "there is none named 'films'" in listed
    assert "\x1b" not in listed
    await stack.call(
        "PUT", "experiments/films", {"arms": ["a"], "policies": {"ts": {"kind": "ucb"}}}
    )
    for _ in range(2):
        await asyncio.to_thread(shell.run, "dead-letters", "resend", "--all")
    assert (await stack.experiment("films"))["policies"]["ts"]["arms"]["a"]["pulls"] == 1
