"""Seeded, made-up tables for the file benchmarks."""

import csv
import gzip
import io
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from random import Random

FIRST_NAMES = ("Amara", "Bruno", "Chloe", "Dmitri", "Esther", "Farid", "Greta", "Hugo", "Ingrid")
LAST_NAMES = ("Okafor", "Lindqvist", "Moreau", "Tanaka", "O'Neill", "Silva", "Kowalski", "Ng")
WORDS = ("brass", "valve", "hose", "gasket", "pump", "steel", "elbow", "filter", "clamp", "seal")
STATUSES = ("open", "paid", "shipped", "returned", "cancelled", "on hold")
CHANNELS = ("Web shop", "Telephone", "Marketplace", "Field sales", "Trade fair")
COMMENTS = ("", "", "", "", "gift wrap", "ring twice, then wait", 'mark "fragile"', "gate 4\nbay 2")

# No name has a letter whose capital differs between the tools, as that of the German sharp s does.
WORLD_NAMES = ("Алёна", "Святослав", "Ελένη", "Δημήτριος", "Łucja", "Jiří", "Ángela", "Nguyễn")
WORLD_CITIES = ("東京", "Москва", "Αθήνα", "서울", "القاهرة", "Kraków")
WORLD_WORDS = ("配送", "ありがとう", "заказ", "доставка", "παραγγελία", "주문", "شكرا", "धन्यवाद")

WIDE_COLUMNS = 100


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    make_row: Callable[[Random], list[str]]
    # Rows are made once and repeated. A block is still too long for a compressor to notice that.
    block_rows: int = 100_000


def order_row(random: Random) -> list[str]:
    first, last = random.choice(FIRST_NAMES), random.choice(LAST_NAMES)
    placed = date(2015, 1, 1) + timedelta(days=random.randrange(4000))
    return [
        f"{random.randrange(10**9):09}",
        f"{placed:%m/%d/%Y}",
        first,
        last,
        f"{first}.{last}{random.randrange(1000)}@Example.com",
        f"{random.choice(WORDS)[:3]}-{random.randrange(10**5):05}",
        str(random.randint(1, 40)),
        str(random.randint(50, 99_999)),
        random.choice(STATUSES),
        random.choice(CHANNELS),
        random.choice(COMMENTS),
    ]


def product_row(random: Random) -> list[str]:
    def digits(count: int) -> str:
        return f"{random.randrange(10**count):0{count}}"

    return [
        digits(13),
        " " * random.randrange(3) + " ".join(random.sample(WORDS, 3)) + " " * random.randrange(3),
        f"+{random.randint(1, 99)} ({digits(3)}) {digits(3)}-{digits(4)}",
        f"{random.choice(WORDS)}/{random.choice(WORDS)}",
        f"{random.randint(1, 999)}.{digits(2)}",
        random.choice((" ", " ", "  ")).join(random.sample(WORDS, 5)),
    ]


def review_row(random: Random) -> list[str]:
    return [
        str(random.randrange(10**7)),
        random.choice(WORLD_NAMES),
        random.choice(WORLD_CITIES),
        " ".join(random.sample(WORLD_WORDS, 3)),
        random.choice((" ", " ", ", ")).join(random.choices(WORLD_WORDS, k=random.randint(4, 9))),
    ]


def wide_row(random: Random) -> list[str]:
    makers: tuple[Callable[[], str], ...] = (
        lambda: str(random.randrange(10**7)),
        lambda: random.choice(WORDS),
        lambda: f"{random.uniform(0, 1000):.2f}",
        lambda: random.choice(("", *LAST_NAMES)),
    )
    return [makers[column % len(makers)]() for column in range(WIDE_COLUMNS)]


ORDERS = Table(
    (
        "Order",
        "Placed",
        "Given Name",
        "Family Name",
        "Contact",
        "Article",
        "Quantity",
        "Unit Cents",
        "Stage",
        "Channel",
        "Comment",
    ),
    order_row,
)
PRODUCTS = Table(("Barcode", "Title", "Hotline", "Shelf", "Net", "Keywords"), product_row)
REVIEWS = Table(("Review", "Author", "City", "Subject", "Body"), review_row)
WIDE = Table(tuple(f"c{column}" for column in range(WIDE_COLUMNS)), wide_row, block_rows=15_000)


def write_table(path: Path, table: Table, rows: int, seed: int, quote_all: bool = False) -> None:
    """Writes CSV, gzipped if the name says so. quote_all also ends lines with CRLF."""

    def encode(records: list[list[str]]) -> bytes:
        text = io.StringIO()
        if quote_all:
            csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\r\n").writerows(records)
        else:
            csv.writer(text, lineterminator="\n").writerows(records)
        return text.getvalue().encode()

    random = Random(seed)
    records = [table.make_row(random) for _ in range(min(rows, table.block_rows))]
    block = encode(records)
    repeats, rest = divmod(rows, len(records))
    with gzip.open(path, "wb", compresslevel=6) if path.suffix == ".gz" else path.open("wb") as out:
        out.write(encode([list(table.header)]))
        for _ in range(repeats):
            out.write(block)
        out.write(encode(records[:rest]))
