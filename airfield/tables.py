"""Reads and writes tables: CSV as people save it, or Parquet, either perhaps gzipped."""

import gzip
import io
import os
import zlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from airfield import table_cells
from airfield.errors import InputError
from airfield.saving import saving
from airfield.table_cells import LINE, column_name
from airfield.table_values import AmbiguousError, as_numbers, as_times, decimal_mark

LARGEST_FILE_BYTES = 2_000_000_000
PARQUET = b"PAR1"
NO_VALUE = ["", "-", "na", "n/a", "#n/a", "nan", "null", "none"]

_FORMULA_START = r"[=+\-@\t\r]"


@dataclass(frozen=True)
class Columns:
    """The columns to read, by kind. `optional` names those of them that may be missing."""

    numbers: Sequence[str] = ()
    texts: Sequence[str] = ()
    times: Sequence[str] = ()
    optional: Collection[str] = ()

    @property
    def names(self) -> list[str]:
        """Every column, in the order of the result."""
        return [*self.times, *self.texts, *self.numbers]

    def among(self, names: list[str], place: str) -> list[str]:
        """Those that a header has. Raises InputError if it lacks or repeats one."""
        required = [name for name in self.names if name not in self.optional]
        for name in self.names:
            if names.count(name) > 1:
                raise InputError(f"{place}: two columns are named {name}")
            if name in required and name not in names:
                raise InputError(
                    f"{place}: no column {name}; the header must name {', '.join(required)}"
                )
        return [name for name in self.names if name in names]


def read_table(
    path: Path,
    *,
    numbers: Sequence[str] = (),
    texts: Sequence[str] = (),
    times: Sequence[str] = (),
    optional: Collection[str] = (),
) -> pl.DataFrame:
    """Read the named columns, or raise InputError naming the line and the cause.

    `numbers` and `times` (seconds; Unix time for dates) are Float64. A column also named in
    `optional` is left out if the file lacks it, and is null where a cell is empty.
    """
    return parse_table(file_bytes(path), str(path), Columns(numbers, texts, times, optional))


def parse_table(
    data: bytes, label: str, columns: Columns, *, forgiving: bool = False
) -> pl.DataFrame:
    """Read a table from memory. With `forgiving`, a bad cell or row is null, not an error."""
    if data.startswith(PARQUET):
        return _converted(_parquet_cells(data, label, columns), ",", label, columns, forgiving)
    if forgiving:
        data = data.decode(errors="replace").encode()
    header = table_cells.find_header(data, columns.names)
    if not header.names:
        table_cells.as_text(data, label)
    present = columns.among(header.names, f"{label}:{header.line}")
    if not present:
        return pl.DataFrame()
    with suppress(pl.exceptions.PolarsError, InputError):
        cells = table_cells.quick_cells(data, header, present)
        if not _has_untidy_row(cells, present):
            return _converted(cells, header.separator, label, columns, forgiving)
    cells, overlong = table_cells.careful_cells(data, header, present, label)
    if overlong and not forgiving:
        raise InputError(
            f"{label}:{overlong[0]}: more cells than the header has; "
            f"quote any value that holds {header.separator!r}"
        )
    table = _converted(cells, header.separator, label, columns, forgiving)
    return pl.concat([table, table.clear(len(overlong))])


def _has_untidy_row(cells: pl.DataFrame, names: list[str]) -> bool:
    """Whether a row lacks every column, or a quoted cell behind a space, which polars keeps."""
    blank = pl.all_horizontal(pl.col(names).is_null())
    quoted = pl.any_horizontal(pl.col(names).str.starts_with(' "'))
    return bool(cells.select((blank | quoted).any()).item())


def _parquet_cells(data: bytes, label: str, columns: Columns) -> pl.DataFrame:
    try:
        stored = list(pl.read_parquet_schema(io.BytesIO(data)))
        names = [column_name(name) for name in stored]
        chosen = {stored[names.index(name)]: name for name in columns.among(names, label)}
        frame = pl.read_parquet(io.BytesIO(data), columns=list(chosen)).rename(chosen)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InputError(f"{label}: a damaged Parquet file") from None
    for name, kind in frame.schema.items():
        if kind.is_nested():
            raise InputError(f"{label}: column {name} holds lists, not single values")
    return frame.with_row_index(LINE, 1)


def _converted(
    cells: pl.DataFrame, separator: str, label: str, columns: Columns, forgiving: bool
) -> pl.DataFrame:
    present = [cells[name] for name in columns.names if name in cells.columns]
    table = []
    try:
        mark = decimal_mark([c for c in present if c.name not in columns.texts], separator)
        for column in present:
            if column.name in columns.texts:
                table.append(_as_texts(column))
            else:
                convert = as_times if column.name in columns.times else as_numbers
                table.append(convert(column, mark))
    except AmbiguousError as error:
        raise InputError(f"{label}:{cells[LINE][error.row]}: {error}") from None
    for typed, values in zip(present, table, strict=True):
        if values.null_count() and not forgiving:
            _refuse_bad_cell(typed, values, cells[LINE], label, columns)
    return pl.DataFrame(table)


def _as_texts(cells: pl.Series) -> pl.Series:
    texts = cells.cast(pl.String).str.strip_chars("\0").str.strip_chars()
    if texts.str.starts_with("'").any():
        texts = texts.str.replace(f"^'({_FORMULA_START})", "$1")
    return texts.replace("", None) if (texts == "").any() else texts


def _refuse_bad_cell(
    typed: pl.Series, values: pl.Series, lines: pl.Series, label: str, columns: Columns
) -> None:
    text = typed.cast(pl.String).fill_null("").str.strip_chars()
    bad = values.is_null()
    if typed.name in columns.optional:
        bad &= ~text.str.to_lowercase().is_in(NO_VALUE)
    if bad.any():
        row = bad.arg_true()[0]
        kind = "time in seconds or a date" if typed.name in columns.times else "number"
        cause = f"is {text[row][:40]!r}, not a {kind}" if text[row] else "is empty"
        raise InputError(f"{label}:{lines[row]}: {typed.name} {cause}")


def file_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    try:
        with Path(path).open("rb") as file:
            is_large = os.fstat(file.fileno()).st_size > LARGEST_FILE_BYTES
            source = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            data = b"" if is_large else source.read(LARGEST_FILE_BYTES + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path}: the gzip file is damaged or cut short") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if is_large or len(data) > LARGEST_FILE_BYTES:
        raise InputError(f"{path}: larger than {LARGEST_FILE_BYTES:,} bytes; split it")
    return data


def write_table(path: Path, frame: pl.DataFrame) -> None:
    """Write CSV, or Parquet under that suffix, whole or not at all. NaN is an empty cell.

    Text that a spreadsheet would run as a formula gets an apostrophe, which `read_table` drops.
    """
    with saving(Path(path)) as file:
        if Path(path).suffix.lower() == ".parquet":
            frame.write_parquet(file)
        else:
            _for_spreadsheets(frame).write_csv(file)


def _for_spreadsheets(frame: pl.DataFrame) -> pl.DataFrame:
    frame = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    text = pl.col(pl.String)
    is_formula = text.str.contains(f"^{_FORMULA_START}") & ~text.str.contains(r"^-\d+$")
    guarded = pl.when(is_formula).then("'" + text).otherwise(text).name.keep()
    return frame.with_columns(guarded, pl.col(pl.Float32, pl.Float64).fill_nan(None))
