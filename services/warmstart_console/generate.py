"""Made-up film ratings with real taste structure, at any size.

Each film has a genre, a quality and a popularity. Each user has a taste for each genre, which
decides both what they see and how they rate it, so that a few answers tell much about the rest.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np

from warmstart.arrays import Floats, Ints
from warmstart.ratings import Ratings

# EachMovie's genres in the order of its flags, with the two halves of their titles.
GENRES = {
    "action": ("Iron Rogue Maximum Final Steel Turbo", "Strike Pursuit Convoy Firefight Commando"),
    "animation": (
        "Bouncy Tiny Doodling Flying Wobbly Singing",
        "Penguin Robot Dragon Otter Teapot",
    ),
    "art": ("Still Ochre Unspoken Distant Pale Slow", "Sonata Fresco Reverie Nocturne Elegy"),
    "classic": ("Gilded Grand Silver Old Royal Noble", "Ballroom Steamboat Duchess Revue Empire"),
    "comedy": ("Clumsy Accidental Goofy Nutty Worst Wacky", "Roommate Caper Intern Mix-Up Prank"),
    "drama": ("Broken Bitter Long Quiet Hard Lost", "Verdict Harvest Promise Inheritance Farewell"),
    "family": ("Little Brave Merry Magic Lucky Snowy", "Puppy Treehouse Pony Picnic Campout"),
    "horror": ("Haunted Cursed Howling Undead Rotting Evil", "Crypt Cellar Ghoul Scarecrow Asylum"),
    "romance": ("Tender Moonlit Sweet First Summer Endless", "Kiss Wedding Courtship Embrace Vow"),
    "thriller": ("Silent Double Hidden Fatal Cold Vanishing", "Witness Alibi Ransom Cipher Spy"),
}
MEAN_VOTES, VOTES_SPREAD = 45, 1.0
VOTES_PER_SITTING = 15
TASTE_FACTORS = 4
USERS_PER_CHUNK = 10_000
FIRST_DAY, DAYS = datetime(1996, 3, 1, tzinfo=UTC), 560
DAY = 86_400


@dataclass(frozen=True)
class _Films:
    genre: Ints
    quality: Floats
    popularity: Floats
    appeal: Floats
    """(genres, factors): genres that are near each other are liked by the same people."""


def generate_ratings(users: int, items: int, seed: int) -> Ratings:
    """Stars from 0 to 5, in time order. Ids count from 1."""
    user, item, stars, time = map(np.concatenate, zip(*_votes(users, items, seed), strict=True))
    ratings = Ratings(_ids(users), _ids(items), user, item, stars.astype(float), time.astype(float))
    return ratings.where(np.argsort(time, kind="stable"))


def generate_titles(items: int, seed: int) -> dict[str, str]:
    """A distinct title for each id of `generate_ratings` with the same items and seed."""
    names = [
        [f"The {first} {second}" for first in firsts.split() for second in seconds.split()]
        for firsts, seconds in GENRES.values()
    ]
    random = np.random.default_rng(seed)
    for titles in names:
        random.shuffle(titles)
    genres, made, titled = list(GENRES), [0] * len(GENRES), []
    for genre in _films(items, seed).genre.tolist():
        part, name = divmod(made[genre], len(names[genre]))
        made[genre] += 1
        sequel = f" {part + 1}" if part else ""
        titled.append(f"{names[genre][name]}{sequel} ({genres[genre]})")
    return dict(zip(_ids(items), titled, strict=True))


def write_eachmovie(folder: Path, users: int, items: int, seed: int) -> tuple[Path, Path]:
    """Write `Vote.txt` and `Movie.txt` in EachMovie's layout, and return their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    votes, movies = folder / "Vote.txt", folder / "Movie.txt"
    dates = [_us_date(FIRST_DAY + timedelta(day)) for day in range(DAYS + 30)]
    clocks = [str(timedelta(seconds=second)) for second in range(DAY)]
    scores = [f"{stars / 5:.2f}" for stars in range(6)]
    with votes.open("w", encoding="ascii") as file:
        for user, item, stars, time in _votes(users, items, seed):
            day, second = np.divmod(time - int(FIRST_DAY.timestamp()), DAY)
            columns = (column.tolist() for column in (user + 1, item + 1, stars, day, second))
            file.writelines(
                f"{person}\t{movie}\t{scores[star]}\t1.00\t{dates[on]} {clocks[at]}\n"
                for person, movie, star, on, at in zip(*columns, strict=True)
            )
    titles, genres = generate_titles(items, seed), _films(items, seed).genre
    with movies.open("w", encoding="ascii") as file:
        for (movie, title), genre in zip(titles.items(), genres, strict=True):
            flags = (str(int(flag == genre)) for flag in range(len(GENRES)))
            print(movie, title, "", "", "old", "", "old", "", *flags, sep="\t", file=file)
    return votes, movies


def _ids(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]


def _us_date(day: date) -> str:
    return f"{day.month}/{day.day}/{day:%y}"


def _films(items: int, seed: int) -> _Films:
    random = np.random.default_rng([seed, 0])
    rank = random.permutation(items)
    appeal = random.normal(size=(len(GENRES), TASTE_FACTORS))
    appeal -= appeal.mean(axis=0)
    return _Films(
        genre=rank % len(GENRES),
        quality=random.normal(0.3 - 0.6 * rank / items, 0.4),
        popularity=1 / (rank + 15.0),
        appeal=appeal / np.linalg.norm(appeal, axis=1, keepdims=True),
    )


def _votes(users: int, items: int, seed: int) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
    """Chunks of (user, item, stars, time), ordered by user and item."""
    films, random = _films(items, seed), np.random.default_rng([seed, 1])
    for first in range(0, users, USERS_PER_CHUNK):
        count = min(USERS_PER_CHUNK, users - first)
        taste = random.normal(size=(count, TASTE_FACTORS)) @ films.appeal.T  # (users, genres)
        taste += random.normal(0, 0.3, taste.shape)
        user, item = _seen(films, taste, random)
        generosity = random.normal(2.6, 0.45, count)
        liking = generosity[user] + films.quality[item] + 0.8 * taste[user, films.genre[item]]
        stars = np.clip(np.rint(random.normal(liking, 0.7)), 0, 5).astype(np.int8)
        time = _times(user, random)
        order = np.lexsort((item, user))
        yield (user[order] + first).astype(np.int32), item[order], stars[order], time[order]


def _seen(films: _Films, taste: Floats, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Pairs of user and item, grouped by user: a genre by taste, then a film by popularity."""
    users, items = len(taste), len(films.genre)
    activity = random.lognormal(np.log(MEAN_VOTES) - VOTES_SPREAD**2 / 2, VOTES_SPREAD, users)
    wanted = np.minimum(np.ceil(activity), items).astype(np.int64)
    mass = np.bincount(films.genre, films.popularity, len(GENRES))
    chance = mass * np.exp(0.9 * taste)
    # Repeats are thrown away, so more are drawn than wanted.
    draws = random.multinomial(2 * wanted + 4, chance / chance.sum(axis=1, keepdims=True))
    drawn = []
    for genre in np.flatnonzero(mass):
        user = np.repeat(np.arange(users), draws[:, genre])
        shelf = np.flatnonzero(films.genre == genre)
        item = random.choice(shelf, len(user), p=films.popularity[shelf] / mass[genre])
        drawn.append(user * items + item)
    user, item = np.divmod(np.unique(np.concatenate(drawn)), items)
    item = item[np.argsort(user + random.random(len(user)))]
    keep = np.arange(len(user)) - np.searchsorted(user, user) < wanted[user]
    return user[keep], item[keep].astype(np.int32)


def _times(user: Ints, random: np.random.Generator) -> Ints:
    """Votes come seconds apart, in sittings that fall between the user's arrival and the end."""
    opens = (np.diff(user, prepend=-1) > 0) | (random.random(len(user)) < 1 / VOTES_PER_SITTING)
    sitting = np.cumsum(opens) - 1
    arrival = random.uniform(0, DAYS, user[-1] + 1)[user[opens]]
    day = arrival + (DAYS - arrival) * random.random(len(arrival)) ** 3
    elapsed = np.cumsum(random.integers(4, 40, len(user)))
    start = (FIRST_DAY.timestamp() + day * DAY).astype(np.int64)
    return np.asarray(start[sitting] + elapsed - elapsed[opens][sitting])
