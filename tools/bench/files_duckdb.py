"""files_duckdb.py MAPPING SOURCE TARGET COLUMN...: the mappings in DuckDB.

It is told the dialect and the columns, so it spends no time on detecting them.
"""

import sys

import duckdb

QUERIES = {
    "orders": """
        SELECT "Order" AS number,
               Placed AS placed,
               Placed + 30 AS due,
               "Family Name" || ', ' || "Given Name" AS buyer,
               lower(Contact) AS contact,
               replace(Article, '-', '/') AS article,
               Quantity * "Unit Cents" AS total_cents,
               if(Quantity > 24, 'pallet', 'parcel') AS freight,
               CASE Channel WHEN 'Web shop' THEN 'WEB' WHEN 'Telephone' THEN 'TEL'
                            WHEN 'Marketplace' THEN 'MKT' WHEN 'Field sales' THEN 'REP'
                            ELSE 'OTHER' END AS channel,
               Comment AS comment
        FROM {rows} WHERE Stage <> 'cancelled'""",
    "copy": "FROM {rows}",
    "pick": """
        SELECT c0 AS id, c21 AS part, c50 AS amount, c75 AS owner, c96 AS reference FROM {rows}""",
    "products": """
        SELECT substring(Barcode, 4, 5) AS maker,
               trim(Title) AS title,
               regexp_replace(Hotline, '[^0-9]+', '', 'g') AS hotline,
               upper(Shelf) AS shelf,
               Net * 1.19 + 4.95 AS gross,
               regexp_replace(Keywords, ' +', ';', 'g') AS keywords
        FROM {rows}""",
    "reviews": """
        SELECT Review AS id,
               upper(Author) AS author,
               CASE City WHEN '東京' THEN 'HND' WHEN 'Москва' THEN 'SVO' WHEN 'Αθήνα' THEN 'ATH'
                         WHEN '서울' THEN 'ICN' ELSE 'none' END AS airport,
               substring(Subject, 1, 6) || '…' AS teaser,
               length(Body) AS length,
               replace(Body, 'заказ', 'покупка') AS body
        FROM {rows}""",
}
# Values that are computed with are parsed by the reader, which saves a pass over them as text.
TYPES = {"Placed": "DATE", "Quantity": "INTEGER", "Unit Cents": "INTEGER", "Net": "DECIMAL(9, 2)"}


def main(mapping: str, source: str, target: str, *header: str) -> None:
    columns = {name: TYPES.get(name, "VARCHAR") for name in header}
    rows = f"""read_csv('{source}', auto_detect = false, header = true, columns = {columns},
                        delim = ',', quote = '"', escape = '"', dateformat = '%m/%d/%Y')"""
    output_format = "json" if target.endswith(".jsonl") else "csv"
    query = QUERIES[mapping].format(rows=rows)
    duckdb.execute(f"COPY ({query}) TO '{target}' (FORMAT {output_format})")


if __name__ == "__main__":
    main(*sys.argv[1:])
