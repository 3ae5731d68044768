"""A table reads the same however it was saved."""

import pytest

from varimap.errors import InputError

CSV = "mode,threads,time\nwrite,1,1234.5\nrandom read,2,0.25\nwrite,4,17.125\n"
TABLE = {
    "mode": ["write", "random read", "write"],
    "threads": [1, 2, 4],
    "time": [1234.5, 0.25, 17.125],
}
GERMAN = CSV.replace(",", ";").replace(".", ",")
SAVINGS = {
    "plain": CSV,
    "tabs": CSV.replace(",", "\t"),
    "semicolons": CSV.replace(",", ";"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("1234", "1\N{NO-BREAK SPACE}234"),
    "thousands commas": CSV.replace("1234.5", '"1,234.5"'),
    "sep line": "sep=;\n" + GERMAN,
    "byte-order mark": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "utf-16 with no mark": CSV.encode("utf-16-be"),
    "windows line ends": CSV.replace("\n", "\r\n"),
    "old mac line ends": CSV.replace("\n", "\r"),
    "no last line end": CSV.rstrip(),
    "title": "Scratch file system, March\n\n" + CSV,
    "padded title": "Results,,\n,,\n" + CSV,
    "comments": "# made by run.sh, v2, today\n" * 300 + CSV + "# the end\n",
    "commented header": "# " + CSV,
    "empty rows": CSV.replace("\n", "\n\n,,\n  \n"),
    "padded cells": CSV.replace(",", " ,  "),
    "padded quotes": CSV.replace(",1,", ', "1", '),
    "trailing separators": CSV.replace("\n", ",\n"),
    "trailing separators in rows only": CSV.replace("5\n", "5,\n"),
    "a row of no units": CSV.replace("time\n", "time\n-,-,-\n"),
    "colours": CSV.replace("write", "\x1b[32mwrite\x1b[0m"),
    "markdown": "|mode|threads|time|\n|---|---|--:|\n|write|1|1234.5|\n"
    "|random read|2|0.25|\n|write|4|17.125|\n",
    "aligned": "mode         threads    time\n-----------  -------  ------\n"
    "write              1  1234.5\nrandom read        2    0.25\nwrite              4  17.125\n",
    "no-break spaces": CSV.replace(" ", "\N{NO-BREAK SPACE}"),
    "quoted and spaced": CSV.replace("random read", '"random read"').replace(",", " "),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_every_saving_gives_the_same_table(read, saving):
    assert read(SAVINGS[saving]) == TABLE


def test_joined_files_lose_only_their_second_header(read):
    assert read(CSV + "\ufeff" + CSV) == {name: cells * 2 for name, cells in TABLE.items()}


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ("Total,7,1251.875\n", "summary"),
        ("#write,8,2.5\n", "comment"),
        ("write,8", "without 3 cells"),
        ("slurmstepd: error: time limit\n", "slurmstepd"),
    ],
)
def test_what_is_skipped_is_said(read, extra, said):
    assert read(CSV + extra, warns=said) == TABLE


def test_windows_text_is_read_and_the_guess_is_stated(read):
    content = "site,time\nZürich,1.5\n".encode("cp1252")
    assert read(content, warns="`encoding`")["site"] == ["Zürich"]
    assert read("site,time\nЩиця,1.5\n".encode("cp1251"), encoding="cp1251")["site"] == ["Щиця"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("word", ["½", "│²", "Größe", "東京"])
def test_a_few_symbols_do_not_change_the_encoding(read, encoding, word):
    assert read(f"a,n\n{word},1\n".encode(encoding))["a"] == [word]


def test_bytes_of_no_encoding_cost_no_row(read):
    content = "site,time\nZürich,1.5\nBern,2.5\n".encode().replace(b"Bern", b"B\x81rn")
    assert read(content, warns="replaced") == {"site": ["Zürich", "B\ufffdrn"], "time": [1.5, 2.5]}


def test_aligned_text_may_have_empty_cells_and_units(read):
    text = "size   first  second\n4 KiB    1.5     2.5\n8 KiB            3.5\n1 MiB    4.5\n"
    assert read(text) == {
        "size": [4096, 8192, 2**20],
        "first": [1.5, None, 4.5],
        "second": [2.5, 3.5, None],
    }


def test_one_column_needs_no_header(read):
    assert read("-0.5\n1.25\n3\n") == {"value": [-0.5, 1.25, 3]}
    assert read("time\n1,5\n2,25\n") == {"time": [1.5, 2.25]}


def test_a_missing_header_costs_no_row(read):
    columns = {"column_1": [1, 2], "column_2": [2.5, 3.5]}
    assert read("1,2.5\n2,3.5\n", warns="`header`") == columns
    assert read("1,2.5\n2,3.5\n", header=0) == columns


def test_a_failed_first_run_is_not_taken_for_the_header(read):
    table = read("mode,time\nwrite,FAILED\nwrite,1.5\nread,2.5\nread,3.5\n", warns="FAILED")
    assert table["mode"] == ["write", "write", "read", "read"]


def test_two_possible_headers_name_the_key(read):
    text = "Machine,Cori\nmode,time\nwrite,1.5\nread,2.5\n"
    with pytest.raises(InputError, match=r"line 1 or line 2 .* `header`"):
        read(text)
    assert read(text, header=2) == {"mode": ["write", "read"], "time": [1.5, 2.5]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("mode,time\n", "no rows"),
        ("threads,time\n1,2,5\n2,3,5\n4,4,5\n", "names 2 columns"),
        ('mode,time\nwrite,1.5\nread,"2.5\nwrite,3.5\n', "never closed"),
        ("Dear all,\nthe machine is down today.\nIt is back on Monday.\n", "neither a table"),
        (bytes(range(256)) * 8, "not text"),
    ],
)
def test_what_is_no_table_is_refused(read, content, cause):
    with pytest.raises(InputError, match=f"runs.csv: .*{cause}"):
        read(content)


def test_a_hole_left_by_a_crash_does_not_join_two_numbers(read):
    table = read(b"time\n1.5\n2.5\n3.5\n4.5\n1" + b"\0" * 9 + b"2\n", warns="read as text")
    assert "12" not in table["time"]


def test_a_second_table_is_not_read_under_the_names_of_the_first(read):
    with pytest.raises(InputError, match="second header"):
        read("n,time\n1,2.5\n\nn,energy\n1,700\n")


def test_points_to_predict_may_be_one_column_of_words(read):
    assert read("mode\nrandom write\nread\n") == {"mode": ["random write", "read"]}
