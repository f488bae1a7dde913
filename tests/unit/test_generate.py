from datetime import UTC, datetime

import numpy as np
import pytest

from warmstart_console.generate import generate_ratings, generate_titles, write_eachmovie
from warmstart_console.reading import read_items, read_ratings

USERS, ITEMS, SEED = 3_000, 600, 7


@pytest.fixture(scope="module")
def ratings():
    return generate_ratings(USERS, ITEMS, SEED)


def votes(table):
    ids = [table.users[n] for n in table.user], [table.items[n] for n in table.item]
    return list(zip(*ids, table.rating.tolist(), table.time.tolist(), strict=True))


def test_the_seed_decides_everything():
    assert votes(generate_ratings(50, 40, 1)) == votes(generate_ratings(50, 40, 1))
    assert votes(generate_ratings(50, 40, 1)) != votes(generate_ratings(50, 40, 2))


def test_votes_are_whole_stars_on_distinct_pairs_in_time_order(ratings):
    assert set(ratings.rating) == {0, 1, 2, 3, 4, 5}
    assert len({vote[:2] for vote in votes(ratings)}) == len(ratings)
    assert (np.diff(ratings.time) >= 0).all()
    assert [datetime.fromtimestamp(t, UTC).year for t in ratings.time[[0, -1]]] == [1996, 1997]


def test_activity_and_popularity_are_skewed(ratings):
    activity, popularity = np.bincount(ratings.user), np.sort(np.bincount(ratings.item))
    assert 40 < activity.mean() < 50
    assert 0 < activity.min() < np.median(activity) < 0.75 * activity.mean()
    assert popularity[-ITEMS // 10 :].sum() > 0.25 * len(ratings)


def test_the_genre_in_a_title_predicts_what_a_user_sees_and_likes(ratings):
    titles = generate_titles(ITEMS, SEED)
    horror = np.array([titles[item].endswith("(horror)") for item in ratings.items])[ratings.item]
    half = ratings.item % 2 == 0

    def agreement(values, rows):
        """The correlation of the users' means on two separate halves of the films."""
        counts = [np.bincount(ratings.user[rows & side], None, USERS) for side in (half, ~half)]
        sums = [np.bincount(ratings.user, values * (rows & side)) for side in (half, ~half)]
        enough = np.minimum(*counts) >= 3
        return np.corrcoef(np.array(sums)[:, enough] / np.array(counts)[:, enough])[0, 1]

    usual = np.bincount(ratings.user, ratings.rating) / np.bincount(ratings.user)
    assert agreement(horror, np.ones_like(horror)) > 0.3
    assert agreement(ratings.rating - usual[ratings.user], horror) > 0.3


def test_titles_are_distinct_in_a_large_catalogue():
    assert len(set(generate_titles(100_000, SEED).values())) == 100_000


@pytest.mark.parametrize(("users", "items"), [(1, 1), (300, 80), (10_050, 3)])
def test_the_eachmovie_files_hold_the_generated_ratings(tmp_path, users, items):
    vote_file, movie_file = write_eachmovie(tmp_path, users, items, SEED)
    assert votes(read_ratings(vote_file).ratings) == votes(generate_ratings(users, items, SEED))
    assert {item.id: item.title for item in read_items(movie_file)} == generate_titles(items, SEED)
    assert {line.count("\t") for line in movie_file.read_text().splitlines()} == {17}
