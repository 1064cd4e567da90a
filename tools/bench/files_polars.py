"""files_polars.py MAPPING SOURCE TARGET: the mappings in Polars, as streaming lazy queries."""

import sys

import polars as pl


def orders(rows: pl.LazyFrame) -> pl.LazyFrame:
    placed = pl.col("Placed").str.to_date("%m/%d/%Y")
    quantity = pl.col("Quantity")
    channels = {"Web shop": "WEB", "Telephone": "TEL", "Marketplace": "MKT", "Field sales": "REP"}
    return rows.filter(pl.col("Stage") != "cancelled").select(
        number="Order",
        placed=placed,
        due=placed + pl.duration(days=30),
        buyer=pl.concat_str("Family Name", "Given Name", separator=", "),
        contact=pl.col("Contact").str.to_lowercase(),
        article=pl.col("Article").str.replace_all("-", "/", literal=True),
        total_cents=quantity * pl.col("Unit Cents"),
        freight=pl.when(quantity > 24).then(pl.lit("pallet")).otherwise(pl.lit("parcel")),
        channel=pl.col("Channel").replace_strict(channels, default="OTHER"),
        comment="Comment",
    )


def copy(rows: pl.LazyFrame) -> pl.LazyFrame:
    return rows


def pick(rows: pl.LazyFrame) -> pl.LazyFrame:
    return rows.select(id="c0", part="c21", amount="c50", owner="c75", reference="c96")


def products(rows: pl.LazyFrame) -> pl.LazyFrame:
    # A product keeps the larger scale of its factors, so four places are needed from the start.
    money = pl.Decimal(18, 4)
    net = pl.col("Net").cast(money)
    return rows.select(
        maker=pl.col("Barcode").str.slice(3, 5),
        title=pl.col("Title").str.strip_chars(),
        hotline=pl.col("Hotline").str.replace_all("[^0-9]+", ""),
        shelf=pl.col("Shelf").str.to_uppercase(),
        gross=net * pl.lit("1.19").cast(money) + pl.lit("4.95").cast(money),
        keywords=pl.col("Keywords").str.replace_all(" +", ";"),
    )


def reviews(rows: pl.LazyFrame) -> pl.LazyFrame:
    airports = {"東京": "HND", "Москва": "SVO", "Αθήνα": "ATH", "서울": "ICN"}
    return rows.select(
        id="Review",
        author=pl.col("Author").str.to_uppercase(),
        airport=pl.col("City").replace_strict(airports, default="none"),
        teaser=pl.col("Subject").str.slice(0, 6) + "…",
        length=pl.col("Body").str.len_chars(),
        body=pl.col("Body").str.replace_all("заказ", "покупка", literal=True),
    )


MAPPINGS = {mapping.__name__: mapping for mapping in (orders, copy, pick, products, reviews)}
# Numbers that are computed with are parsed by the reader, which saves a pass over them as text.
TYPES = {"orders": {"Quantity": pl.Int32, "Unit Cents": pl.Int32}}


def main(mapping: str, source: str, target: str) -> None:
    rows = pl.scan_csv(source, infer_schema=False, schema_overrides=TYPES.get(mapping))
    result = MAPPINGS[mapping](rows)
    if target.endswith(".jsonl"):
        result.sink_ndjson(target)
    else:
        result.sink_csv(target, compression="zstd" if target.endswith(".zst") else "uncompressed")


if __name__ == "__main__":
    main(*sys.argv[1:])
