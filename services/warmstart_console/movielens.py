"""MovieLens small, fetched from GroupLens, whose terms allow no commercial use."""

import hashlib
import io
import tempfile
import zipfile
from pathlib import Path

import httpx
import platformdirs

from warmstart.errors import WarmstartError

URL = "https://files.grouplens.org/datasets/movielens/ml-latest-small.zip"
SHA256 = "696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436"
"""Of the edition of September 2018. GroupLens may put a newer one at the same address."""
FILES = ("README.txt", "ratings.csv", "movies.csv")


def download_movielens(url: str = URL, sha256: str = SHA256) -> tuple[Path, Path]:
    """The ratings and the movies in the user's cache, downloaded unless they are there."""
    folder = platformdirs.user_cache_path("warmstart") / f"movielens-{sha256[:12]}"
    if not all((folder / name).exists() for name in FILES):
        _extract(_fetch(url, sha256), folder)
    return folder / "ratings.csv", folder / "movies.csv"


def _fetch(url: str, sha256: str) -> bytes:
    remedy = "download it yourself, and pass its ratings.csv with --items movies.csv"
    try:
        archive = httpx.get(url, follow_redirects=True, timeout=30).raise_for_status().content
    except httpx.HTTPError as error:
        cause = str(error).partition("\n")[0]
        raise WarmstartError(f"cannot download {url} ({cause}); {remedy}") from error
    if hashlib.sha256(archive).hexdigest() != sha256:
        raise WarmstartError(f"{url} does not have the expected checksum; {remedy}")
    return archive


def _extract(archive: bytes, folder: Path) -> None:
    """Each file is renamed into place, so that an interrupted run never leaves half of one."""
    folder.mkdir(parents=True, exist_ok=True)
    zipped = zipfile.ZipFile(io.BytesIO(archive))
    with zipped, tempfile.TemporaryDirectory(dir=folder) as scratch:
        for name in FILES:
            Path(zipped.extract(f"ml-latest-small/{name}", scratch)).replace(folder / name)
