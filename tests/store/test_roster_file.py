import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.errors import UserError
from appliance.store.exports import laps_sheet
from appliance.store.roster_file import MAX_ATHLETES, Listed, read_roster
from tests.service.parts import lap

CLEAN = 'Name,Group,Target\nZoë Müller,Juniors,10.5\n"Côté, Émile",,\n'
LISTED = [Listed("Zoë Müller", "Juniors", 10.5), Listed("Côté, Émile")]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").replace("ë", "e\u0308").encode(),
        "Name\tGroup\tTarget\nZoë Müller\tJuniors\t10.5 s\nCôté, Émile\t\t\n".encode("utf-16"),
        "sep=;\nName;Group;Target (s);;\nZoë\xa0Müller ;Juniors;10,5;;\n;;;;\nCôté, Émile;-;n/a;;\n".encode(),
        'Skaters\n\nNo,TARGET,Skater name,Squad\n1,0:10.5,Zoë Müller,Juniors\n2,,"Côté, Émile"\n,,Total\n'.encode(),
        (CLEAN + CLEAN).encode(),
    ],
    ids=["clean", "excel", "old mac", "unicode text", "semicolons", "title and sum", "twice"],
)
def test_every_way_of_saving_gives_the_same_roster(content):
    assert read_roster(content) == LISTED


@pytest.mark.parametrize(
    "text",
    ["Zoë Müller\n", "First name,Last name\nZoë,Müller", "Nom;Prénom\nMüller;Zoë", "Name,First\nZoë Müller,Zoë"],
)
def test_a_name_may_be_in_two_columns_or_have_no_header(text):
    assert read_roster(text.encode()) == [Listed("Zoë Müller")]


@pytest.mark.parametrize(("name", "code_page"), [("Zoë", "cp1252"), ("최민정", "cp949"), ("Łucja", "cp1250")])
def test_a_code_page_is_named_and_never_guessed(name, code_page):
    content = f"Name\n{name}".encode(code_page)
    assert read_roster(content, code_page) == [Listed(name)]
    with pytest.raises(UserError, match="Line 2 is not UTF-8 text; save the file as CSV UTF-8"):
        read_roster(content)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Name\n", "no names"),
        ("PK\x03\x04", "workbook"),
        ("Zoë,Juniors", "Line 1 has several columns"),
        ("Name,Born\nKim,2010\nkim,2012", "Lines 2 and 3 are both kim"),
        ("Name,Group\nCôté, Émile,A", "Line 2 has more cells"),
        ("Name,Skater\nA,B", "'Name' and 'Skater' mean the same"),
        ("Name,Target\nKim,fast", "Line 2: a target is .* not 'fast'"),
        ("Name,Group\n,A", "Line 2 has no name"),
        ('Name\n"Kim\nLee\nPark\n', "Line 2 opens a quote"),
        ("Name\n" + "x" * 81, "1 to 80 characters"),
        ("\n".join(f"n{number}" for number in range(MAX_ATHLETES + 1)), "over 2000 names"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_unclear_is_named(text, cause):
    with pytest.raises(UserError, match=cause):
        read_roster(text.encode())


@settings(max_examples=50)
@given(st.binary(max_size=30) | st.text('Name,;"\n\r\t\0ë', max_size=30).map(lambda text: f"Name{text}".encode()))
def test_any_file_gives_names_or_a_sentence(content):
    try:
        assert all(one.name == one.name.strip() != "" for one in read_roster(content))
    except UserError as error:
        assert str(error).endswith(".") and "\n" not in str(error)


@pytest.mark.parametrize(("decimal_comma", "delimiter", "time"), [(False, ",", "9.500"), (True, ";", "9,500")])
def test_a_sheet_keeps_names_as_text_and_times_as_numbers(decimal_comma, delimiter, time):
    names = dict(enumerate(["=1+1", "@x", "1/2", "<b>", "a/+/#", 'J. "K", L;', "최민정"]))
    sheet = laps_sheet([lap(skater, skater) for skater in names], names, decimal_comma=decimal_comma)
    assert sheet.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(sheet.decode("utf-8-sig")), delimiter=delimiter))
    assert [row["name"] for row in rows] == ["'=1+1", "'@x", "'1/2", "<b>", "a/+/#", 'J. "K", L;', "최민정"]
    assert {row["lap_time_s"] for row in rows} == {time}


def test_empty_rows_at_the_end_are_not_counted_against_the_limit_on_lines():
    assert [one.name for one in read_roster(b"Name,Group\r\nKim,A\r\n" + b",\r\n" * 50_000)] == ["Kim"]
    with pytest.raises(UserError, match="over 10,000 lines"):
        read_roster(b"Kim\n" * 10_001)
    with pytest.raises(UserError, match="Line 2 is over 20,000 characters"):
        read_roster(b"Kim\n" + b"a," * 10_001)
