"""Seeded, made-up contacts for the database benchmark, before and after mapping."""

from datetime import date, timedelta
from pathlib import Path
from random import Random

from files_data import FIRST_NAMES, LAST_NAMES, WORDS

# Each source field, and the column that mappings/contact_fields.yaml makes of it.
FIELDS = {
    "Contact No": "number",
    "Email": "email",
    "Given Name": "given_name",
    "Family Name": "family_name",
    "Phone": "phone",
    "Country": "country",
    "Birth Date": "born",
    "Score": "score",
    "Balance": "balance",
    "Account No": "account",
    "Company": "company",
}
COUNTRIES = {"France": "FR", "Germany": "DE", "Japan": "JP", "Norway": "NO", "Chile": "ZZ"}
CONTACTS_PER_ACCOUNT = 20


def write_contacts(folder: Path, rows: int, seed: int) -> None:
    """Writes in.csv, and mapped.csv with what the mapping must make of it.

    Addresses are unique and unsorted, and an account's contacts are scattered over the file.
    """
    random = Random(seed)
    days = [date(1950, 1, 1) + timedelta(days=day) for day in range(20_000)]
    dates = [(f"{day:%d/%m/%Y}", day.isoformat()) for day in days]
    countries = list(COUNTRIES.items())
    accounts = [
        f'A{number:07},"{" ".join(random.sample(WORDS, 2)).title()}, Ltd"'
        for number in range(max(1, rows // CONTACTS_PER_ACCOUNT))
    ]

    def below(limit: int) -> int:
        return int(random.random() * limit)  # Several times as fast as randrange.

    with (folder / "in.csv").open("w") as source, (folder / "mapped.csv").open("w") as mapped:
        source.write(",".join(FIELDS) + "\n")
        mapped.write(",".join(FIELDS.values()) + "\n")
        for number in range(1, rows + 1):
            given, family = FIRST_NAMES[below(len(FIRST_NAMES))], LAST_NAMES[below(len(LAST_NAMES))]
            email = f"{given}.{family}{below(1000)}.{number}@Example.com"
            person = f"{given},{family},+44 20 {below(10**4):04} {below(10**4):04}"
            country, code = countries[below(len(countries))]
            born, iso = dates[below(len(dates))]
            rest = f"{below(100)},{below(10**5)}.{below(100):02},{accounts[below(len(accounts))]}"
            source.write(f"{number},{email},{person},{country},{born},{rest}\n")
            mapped.write(f"{number},{email.lower()},{person},{code},{iso},{rest}\n")
