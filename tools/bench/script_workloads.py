"""The mapping scripts that the script benchmark runs, and their input rows."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

ROWS_PER_KIND = 1000

GIVEN_NAMES = ["Amara", "Björn", "Chen", "Dolores", "Emil", "Farah", "Grace", "Hugo", "Ines", "Tom"]
SURNAMES = ["Adeyemi", "Brown", "Costa", "Dvořák", "Evans", "Fischer", "García", "Haddad", "Ito"]
COUNTRIES = ["US", "GB", "DE", "FR", "JP", "BR", "IN", "AU", "NO"]
TAGS = ["new", "renewal", "trial", "partner", "priority", "churned", "upsell", "web", "retail"]
ZONES = ["America/New_York", "America/Denver", "Europe/Berlin", "Asia/Tokyo", "Australia/Sydney"]


@dataclass(frozen=True)
class Row:
    val: str
    fields: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Workload:
    kind: str
    make_row: Callable[[random.Random], Row]
    script: str


def digits(rng: random.Random, count: int) -> str:
    return "".join(rng.choices("0123456789", k=count))


def price(rng: random.Random) -> str:
    return f"{rng.randint(1, 2500)}.{digits(rng, 2)}"


def moment(rng: random.Random) -> datetime:
    return datetime(2015, 1, 1) + timedelta(seconds=rng.randrange(9 * 365 * 86400))


def name_row(rng: random.Random) -> Row:
    name = f"{rng.choice(SURNAMES)}, {rng.choice(GIVEN_NAMES)}"
    cased = rng.choice([name, name.upper(), name.lower()])
    return Row(" " * rng.randrange(3) + cased + " " * rng.randrange(3))


def phone_row(rng: random.Random) -> Row:
    layout = rng.choice(
        ["({}) {}-{}", "{}.{}.{}", "+1 {} {} {}", "{}-{}-{} ext. 12", "{}{} or {}9"]
    )
    return Row(layout.format(digits(rng, 3), digits(rng, 3), digits(rng, 4)))


def invoice_date_row(rng: random.Random) -> Row:
    return Row(f"{moment(rng):%m/%d/%Y}", {"terms": rng.choice(["14", "30", "45", "60"])})


def local_time_row(rng: random.Random) -> Row:
    return Row(f"{moment(rng):%Y-%m-%d %H:%M:%S}", {"zone": rng.choice(ZONES)})


def order_row(rng: random.Random) -> Row:
    discount = rng.choice(["0", "5", "12.5", "20"])
    return Row(price(rng), {"quantity": str(rng.randint(1, 200)), "discount": discount})


def card_row(rng: random.Random) -> Row:
    return Row(digits(rng, rng.choice([15, 16, 16, 19])))


def tags_row(rng: random.Random) -> Row:
    tags = rng.choices(TAGS, k=rng.randint(2, 8))
    return Row(";".join(tags), {"country": rng.choice(COUNTRIES)})


def email_row(rng: random.Random) -> Row:
    address = f"{rng.choice(GIVEN_NAMES)}.{rng.choice(SURNAMES)}{digits(rng, 2)}@example.com"
    return Row(address, {"account": digits(rng, 8)})


def statement_row(rng: random.Random) -> Row:
    return Row(price(rng), {"id": str(rng.randrange(10**6)), "name": rng.choice(SURNAMES)})


WORKLOADS = [
    Workload(
        "text",
        name_row,
        """
var name = $src.val.trim()
var comma = name.indexOf(',')
var last = name.substring(0, comma)
var first = name.substring(comma + 1).trim()
$tgt.val = first.substring(0, 1).toUpperCase() + first.substring(1).toLowerCase()
    + ' ' + last.toUpperCase()
""",
    ),
    Workload(
        "regex",
        phone_row,
        r"""
var number = $src.val.replaceFirst('\\s*ext\\.?\\s*\\d+$', '').replaceAll('[^0-9]', '')
if (number.matches('1?\\d{10}')) {
    $tgt.val = number.replaceAll('^1?(\\d{3})(\\d{3})(\\d{4})$', '+1-$1-$2-$3')
} else {
    $tgt.val = 'invalid'
}
""",
    ),
    Workload(
        "dates",
        invoice_date_row,
        """
var issued = LocalDate:parse($src.val, DateTimeFormatter:ofPattern('MM/dd/yyyy'))
var due = issued.plusDays(Integer:parseInt($src.fields.terms))
var weekday = due.getDayOfWeek().getValue()
if (weekday > 5) {
    due = due.plusDays(8 - weekday)
}
$tgt.val = due.format(DateTimeFormatter:ofPattern('d MMM yyyy'))
""",
    ),
    Workload(
        "zones",
        local_time_row,
        """
var local = LocalDateTime:parse($src.val, DateTimeFormatter:ofPattern('yyyy-MM-dd HH:mm:ss'))
var there = local.atZone(ZoneId:of($src.fields.zone))
var here = there.withZoneSameInstant(ZoneId:of('Europe/London'))
$tgt.val = here.format(DateTimeFormatter:ofPattern("yyyy-MM-dd'T'HH:mm:ssXXX"))
""",
    ),
    Workload(
        "numbers",
        order_row,
        """
var quantity = Integer:parseInt($src.fields.quantity)
var gross = Double:parseDouble($src.val) * quantity
var net = gross * (1 - Double:parseDouble($src.fields.discount) / 100)
var shipping = net > 5000 ? 0 : Math:max(4.95, quantity * 0.35)
$tgt.val = Math:round((net + shipping) * 100) / 100.0
""",
    ),
    Workload(
        "decimals",
        order_row,
        """
var gross = 1B * $src.val * $src.fields.quantity
var net = gross - gross * $src.fields.discount / 100
var tax = net * 0.19B
$tgt.val = (net + tax).setScale(2, 4)
""",
    ),
    Workload(
        "loops",
        card_row,
        """
var card = $src.val
var sum = 0
var doubled = false
for (var i = card.length() - 1; i >= 0; i--) {
    var digit = Integer:parseInt(card.substring(i, i + 1))
    if (doubled) {
        digit = digit > 4 ? digit * 2 - 9 : digit * 2
    }
    sum += digit
    doubled = !doubled
}
$tgt.val = sum % 10 == 0 ? 'valid' : 'off by ' + sum % 10
""",
    ),
    Workload(
        "maps",
        tags_row,
        """
var regions = {'US': 'AMER', 'BR': 'AMER', 'GB': 'EMEA', 'DE': 'EMEA', 'FR': 'EMEA', 'JP': 'APAC'}
var counts = {:}
for (var tag : $src.val.split(';')) {
    counts[tag] = (counts[tag] ?? 0) + 1
}
$tgt.val = (regions[$src.fields.country] ?? 'OTHER') + ':' + size(counts)
    + (counts.containsKey('priority') ? '!' : '')
""",
    ),
    Workload(
        "hmac",
        email_row,
        """
var subject = $src.fields.account + ':' + $src.val.toLowerCase()
$tgt.val = byte2hex(encodeMacSha256('benchmark-signing-key', subject))
""",
    ),
    Workload(
        "format",
        statement_row,
        """
$tgt.val = String:format('%05d|INV-%08d|%-12s|%,12.2f', $ctx.rowIndex,
    Integer:parseInt($src.fields.id), $src.fields.name, Double:parseDouble($src.val))
""",
    ),
]


def cases() -> Iterator[dict[str, object]]:
    """Yields one case a row, the same on every run, with the rows of a kind together."""
    for workload in WORKLOADS:
        rng = random.Random(workload.kind)
        for index in range(ROWS_PER_KIND):
            row = workload.make_row(rng)
            yield {
                "id": workload.kind,
                "script": workload.script.strip(),
                "val": row.val,
                "fields": row.fields,
                "row": index,
            }
