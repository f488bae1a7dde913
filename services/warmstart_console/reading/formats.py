"""Opening a file by what it holds, whatever it is called."""

import gzip
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chardet
import duckdb
from python_calamine import CalamineError

from warmstart.errors import InvalidInputError
from warmstart_console.reading.delimited import contains, open_delimited
from warmstart_console.reading.records import open_json, open_parquet
from warmstart_console.reading.table import Table
from warmstart_console.reading.workbook import open_workbook
from warmstart_console.reading_options import ReadOptions
from warmstart_console.terminal import remarks

BLOCK = 2**20
DATABASE = {"memory_limit": "400MB", "threads": "4"}
"""Beyond that memory DuckDB spills to disk. Each thread needs a share of it."""
ENCODINGS = ["utf-8", "utf-16", "utf-16-le", "cp932", "gb18030", "cp949", "big5"]
ENCODINGS += [f"cp{page}" for page in range(1250, 1259)]

GZIP, PARQUET, WORKBOOKS = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
JSON = re.compile(rb'\s*((//|#|```).*\s*)*(\[\s*)?\{\s*"')


@contextmanager
def open_table(path: Path, options: ReadOptions) -> Iterator[Table]:
    """Open a file. Whatever is found wrong with it inside the block is raised under its name."""
    with tempfile.TemporaryDirectory(prefix="warmstart-") as scratch:
        try:
            with duckdb.connect(
                config={**DATABASE, "temp_directory": f"{scratch}/spill"}
            ) as database:
                database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
                yield _open(database, _unpack(path, Path(scratch)), options)
        except InvalidInputError as error:
            raise InvalidInputError(f"{path}: {error}") from None
        except (duckdb.Error, CalamineError, gzip.BadGzipFile, zlib.error, EOFError) as error:
            cause = str(error).splitlines()[0]
            raise InvalidInputError(f"{path}: the file cannot be read ({cause})") from error


def _unpack(path: Path, scratch: Path) -> Path:
    """The bytes under a name of our own, since DuckDB would take the user's for a glob."""
    unpacked = scratch / "bytes"
    with path.open("rb") as file:
        packed = file.peek().startswith(GZIP)
        if path.is_file() and not packed:
            unpacked.symlink_to(path.resolve())
            return unpacked
        with unpacked.open("wb") as target:
            shutil.copyfileobj(gzip.GzipFile(fileobj=file) if packed else file, target, BLOCK)
    return unpacked


def _open(database: duckdb.DuckDBPyConnection, path: Path, options: ReadOptions) -> Table:
    if _start(path).startswith(PARQUET):
        return open_parquet(database, path)
    if _start(path).startswith(WORKBOOKS):
        return open_workbook(database, path, options.sheet)
    text, encoding = _as_utf8(path, options.encoding)
    if JSON.match(_start(text)):
        return open_json(database, text)
    return open_delimited(database, text, encoding, options.separator)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(BLOCK)


def _as_utf8(path: Path, encoding: str | None) -> tuple[Path, str]:
    """Replace the file by its text in UTF-8, with one kind of line end."""
    text = path.with_name("text")
    if not encoding:
        telling = _beyond_ascii(path)
        if not telling and not contains(path, b"\r"):
            return path, "utf-8"  # It is that already.
        encoding = _likeliest_encoding(telling) if telling else "utf-8"
        if not encoding.startswith("utf"):
            remarks.print(f"A file that is not UTF-8 is being read as {encoding}; see --encoding")
    try:
        with path.open(encoding=encoding) as file, text.open("w", encoding="utf-8") as target:
            target.write(file.read(1).removeprefix("\ufeff"))
            shutil.copyfileobj(file, target, BLOCK)
    except (UnicodeError, LookupError):
        raise InvalidInputError(
            f"this is not {encoding} text; save it as UTF-8, or name its encoding with --encoding"
        ) from None
    path.unlink()
    return text, encoding


def _likeliest_encoding(text: bytes) -> str:
    beyond = text.translate(None, bytes(range(128)))
    if text.decode(errors="replace").count("\ufffd") < len(beyond) / 10:
        return "utf-8"  # If a few bytes are damaged, it is refused rather than all garbled.
    guesses = chardet.detect_all(
        text,
        ignore_threshold=True,
        max_bytes=len(text),
        include_encodings=ENCODINGS,
        compat_names=False,
    )
    fits = {guess["encoding"] or "utf-8": guess["confidence"] for guess in guesses}
    # A few accents fit many code pages, so another must fit far better than the commonest.
    fits["cp1252"] = 10 * fits.get("cp1252", 0) + 0.04
    return max(fits, key=fits.__getitem__)


def _beyond_ascii(path: Path) -> bytes:
    """The first lines that tell encodings apart."""
    with path.open("rb") as file:
        if b"\0" in file.peek()[:2]:  # In UTF-16, all of them do.
            return file.read(BLOCK)
        while block := file.read(BLOCK):
            if not block.isascii():
                lines = (block + file.readline(BLOCK)).splitlines(keepends=True)
                return b"".join(line for line in lines if not line.isascii())
    return b""
