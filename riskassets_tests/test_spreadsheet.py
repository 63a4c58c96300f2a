import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskassets.errors import UserError
from riskassets.spreadsheet import read_table

CLEAN = 'text,risk_type\n"Café prices, “they” say",inflation\nRain,weather\n'
SAVED = {
    "clean": CLEAN.encode(),
    "a byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "Unicode text": "text\trisk_type\nCafé prices, “they” say\tinflation\nRain\tweather".encode("utf-16"),
    "semicolons": "sep=;\ntext;risk_type;;\nCafé prices, “they” say;inflation;;\n;;;\nRain;weather;;".encode(),
    "a title": f"Verdicts on text,\n\n{CLEAN}".encode(),
    "other names and order": 'No, Risk Type ,TEXT\n1, inflation , "Café prices, “they” say"\n2,weather,Rain'.encode(),
    "pasted from Markdown": f"```csv\n{CLEAN}```\n".encode(),
    "a repeated header": CLEAN.replace("Rain", "text,risk_type\nRain").encode(),
}


def read(folder, content):
    (folder / "table.csv").write_bytes(content)
    return read_table(folder / "table.csv", ["text", "risk_type"], ["caption"])


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, way):
    assert [row.cells for row in read(tmp_path, SAVED[way])] == [
        {"text": "Café prices, “they” say", "risk_type": "inflation", "caption": ""},
        {"text": "Rain", "risk_type": "weather", "caption": ""},
    ]


def test_rows_know_their_lines(tmp_path):
    assert [row.line for row in read(tmp_path, b'Title\ntext,risk_type\n"two\nlines",a\n\nb,c')] == [3, 6]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no column named text or risk_type"),
        (b"text,kind\na,b", "no column named risk_type"),
        (b"text,Text,risk_type", "two columns named text"),
        (b"text,risk_type\nrain, snow,weather", "line 2: more cells than columns"),
        (b'text,risk_type\na,b\n"open,c\nd,e', "line 3: a quote is out of place"),
        (b"PK\x03\x04", "is a workbook"),
        (bytes(range(256)), "is not text"),
    ],
)
def test_mistakes_name_the_file_and_the_cause(tmp_path, content, message):
    with pytest.raises(UserError, match=f"table.csv.*{message}"):
        read(tmp_path, content)


cells = st.text('ab é€,;"\t\n|日', min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(cells, cells), max_size=5), st.sampled_from(",;\t"))
def test_what_a_spreadsheet_writes_is_read_back(tmp_path_factory, rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("text", "risk_type"), *rows])
    found = read(tmp_path_factory.getbasetemp(), text.getvalue().encode())
    assert [(row["text"], row["risk_type"]) for row in found] == rows


def test_a_table_of_one_column_keeps_its_commas(tmp_path):
    (file := tmp_path / "texts.csv").write_text('text\nCold, and costly\n"Late; ""soon"", they said"\n')
    assert [row["text"] for row in read_table(file, ["text"])] == ["Cold, and costly", 'Late; "soon", they said']
