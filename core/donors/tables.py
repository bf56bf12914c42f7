"""The tables that the donor study takes."""

from dataclasses import replace

from core.files.gifts import GIFTS
from core.files.schema import Kind, Role, Schema
from core.files.table import Table

_GIFT_ROLES = {role.name: role for role in GIFTS.roles}
_DONOR_ID = replace(_GIFT_ROLES["donor_id"], examples=("00123", "00456", "00789"))
_POSTCODE = Role(
    "postcode",
    Kind.POSTCODE,
    "Postcode",
    aliases=("zip", "zip code", "postal code", "mailing zip", "zip postal code"),
    examples=("02134", "60601", "94110"),
)
_COUNTY = Role("county", Kind.TEXT, "County", "Joins area data that has no postcodes.", rare=True)
_ADDRESS_ROLES = (
    Role(
        "name",
        Kind.TEXT,
        "Name",
        aliases=("full name", "donor name", "addressee", "constituent name", "display name"),
        examples=("First donor", "Second donor", "Third donor"),
    ),
    Role("first_name", Kind.TEXT, "First name", aliases=("given name", "forename"), rare=True),
    Role("last_name", Kind.TEXT, "Last name", aliases=("surname", "family name"), rare=True),
    Role(
        "address",
        Kind.TEXT,
        "Street address",
        aliases=("street", "address 1", "address line 1", "mailing street", "mailing address"),
        examples=("1 Example Street", "2 Example Street", "3 Example Street"),
    ),
    Role("address_2", Kind.TEXT, "Address line 2", aliases=("apartment", "unit"), rare=True),
    Role(
        "city",
        Kind.TEXT,
        "City",
        aliases=("town", "mailing city"),
        examples=("Boston", "Chicago", "San Francisco"),
    ),
    Role("state", Kind.TEXT, "State", aliases=("province",), examples=("MA", "IL", "CA")),
    _POSTCODE,
    Role("country", Kind.TEXT, "Country", rare=True),
)
_MAILING_ROLES = (
    *_ADDRESS_ROLES,
    Role(
        "household_id",
        Kind.TEXT,
        "Household id",
        "A household gets one piece.",
        aliases=("household",),
    ),
    Role(
        "deceased",
        Kind.MARK,
        "Deceased",
        "Never mailed. Anything but a blank or a no, such as a date, counts as a yes.",
        aliases=("is deceased", "dead"),
        examples=("No", "No", "Yes"),
    ),
    Role(
        "do_not_mail",
        Kind.MARK,
        "Do not mail",
        "Never mailed. Anything but a blank or a no counts as a yes.",
        aliases=("no mail", "mail opt out", "dnm"),
        examples=("No", "Yes", "No"),
    ),
)
ADDRESS_COLUMNS = tuple(role.name for role in _ADDRESS_ROLES)
MAILING_COLUMNS = tuple(role.name for role in _MAILING_ROLES)
STOP_FLAGS = ("deceased", "do_not_mail")

# CRMs keep several such columns side by side, and any one of them stops a letter.
_MORE_STOPS = {
    Role(name, Kind.MARK, label, "Never mailed.", aliases=aliases, rare=True): flag
    for name, label, aliases, flag in (
        ("date_of_death", "Date of death", ("deceased date", "death date"), "deceased"),
        ("do_not_contact", "Do not contact", ("no contact", "dnc"), "do_not_mail"),
        ("do_not_solicit", "Do not solicit", ("no solicitation", "no appeals"), "do_not_mail"),
        ("opted_out", "Opted out", ("opt out",), "do_not_mail"),
    )
}


def _stops_merged(table: Table) -> Table:
    rows = table.rows
    for role, flag in _MORE_STOPS.items():
        if role.name in rows:
            stopped = rows[role.name]
            if flag in rows:
                stopped = rows[flag].mask(stopped.fillna(False), True)
            rows = rows.drop(columns=role.name).assign(**{flag: stopped})
    return replace(table, rows=rows)


CONTACTS = Schema(
    "contacts",
    "Contact log",
    "One row for each letter that you sent. Without it, the score means likely to give.",
    (
        _DONOR_ID,
        Role(
            "date",
            Kind.DATE,
            "Contact date",
            required=True,
            aliases=("mail date", "date sent", "sent date", "drop date", "appeal date", "mailed"),
            examples=("2024-02-01", "2024-11-15", "2024-11-15"),
        ),
        replace(_GIFT_ROLES["campaign"], help="The mailing, named as in the gift log."),
    ),
    several_files=True,
)
PEOPLE = Schema(
    "people",
    "People file",
    "One row for each donor: the address, and who must not be mailed.",
    (_DONOR_ID, *_MAILING_ROLES, *_MORE_STOPS, _COUNTY),
    keeps_others=True,
    treat=_stops_merged,
)
AREAS = Schema(
    "areas",
    "Area demographics",
    "One row for each postcode or county, with figures such as median income.",
    (_POSTCODE, _COUNTY),
    keeps_others=True,
)

_HISTORY_ROLES = (
    Role(
        "recency",
        Kind.NUMBER,
        "Time since last gift",
        "In any unit, as it stood before the mailing.",
        aliases=tuple(f"{unit} since last gift" for unit in ("days", "weeks", "months", "years")),
        examples=("3", "26", "11"),
    ),
    Role(
        "frequency",
        Kind.NUMBER,
        "Number of gifts",
        "Before the mailing.",
        aliases=("gift count", "number of donations", "times given"),
        examples=("7", "1", "2"),
    ),
    Role(
        "monetary",
        Kind.MONEY,
        "Past giving",
        "The total or the average, before the mailing.",
        aliases=("total given", "total giving", "lifetime giving"),
        examples=("310", "20", "75"),
    ),
    Role(
        "largest_gift",
        Kind.MONEY,
        "Largest past gift",
        "Marks major donors, and sets what to ask for.",
        aliases=("highest previous gift", "highest gift", "largest gift"),
    ),
)
HISTORY_COLUMNS = tuple(role.name for role in _HISTORY_ROLES)
_DESCRIBING_ROLES = (
    replace(_DONOR_ID, required=False, help="Without it, a row's number is its id."),
    *_HISTORY_ROLES,
    Role(
        "date",
        Kind.DATE,
        "Contact date",
        "Lets the test be the latest mailings.",
        aliases=("mail date",),
    ),
    Role("segment", Kind.CATEGORY, "Segment", "Your own groups of donors."),
    *(replace(role, rare=True, examples=()) for role in _MAILING_ROLES),
    *_MORE_STOPS,
)
TABLE = Schema(
    "table",
    "Donor table",
    "One row for each donor of a past mailing: who responded, and what you knew beforehand.",
    (
        Role(
            "response",
            Kind.FLAG,
            "Responded",
            "Yes or no.",
            required=True,
            aliases=("responded", "responder", "gave", "donated", "outcome", "target", "y"),
            examples=("Yes", "No", "No"),
        ),
        Role(
            "amount",
            Kind.MONEY,
            "Amount given in response",
            "An outcome: it never predicts the response.",
            aliases=("response amount", "gift amount", "donation amount"),
            examples=("40", "0", "0"),
        ),
        *_DESCRIBING_ROLES,
    ),
    keeps_others=True,
    treat=_stops_merged,
)
SCORE = Schema(
    "score",
    "Table to score",
    "The donors for the next mailing, with the same columns as they stand today.",
    _DESCRIBING_ROLES,
    keeps_others=True,
    treat=_stops_merged,
)
DONOR_LIST = Schema("donors", "List of donors", "One donor id on each row.", (_DONOR_ID,))

SCHEMAS = (GIFTS, CONTACTS, TABLE, SCORE, PEOPLE, AREAS)
