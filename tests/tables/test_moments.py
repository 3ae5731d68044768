import pandas as pd
import pytest
from support.analyses import runs_table

from varimap.analyses.selection import selected
from varimap.errors import InputError


def kept(where):
    started = pd.to_datetime(["2017-08-09 23:00", "2017-08-11 00:00", "2017-08-11 06:00", None])
    frame = pd.DataFrame({"n": 1, "rate": [1.0, 2, 3, 4], "started": started.tz_localize("UTC")})
    return list(selected(runs_table(frame, ["n"], {"rate": {}}), where=where)[0].frame["rate"])


@pytest.mark.parametrize(
    ("where", "rates"),
    [
        ("started >= '2017-08-11'", [2, 3]),
        ("'2017-08' < started <= '2017-8-11'", [1, 2]),
        ("started > '2017-08-11T05:00'", [3]),
        ("started >= '2017-08-11 07:00+02:00'", [3]),
        ("started in ['2017-08-11']", [2]),
        ("started[:10] == '2017-08-11'", [2, 3]),
    ],
)
def test_a_date_is_a_date_in_an_analysis(where, rates):
    assert kept(where) == rates


@pytest.mark.parametrize("date", ["2017-08-11", "2017-10-11", "'11/08/2017'", "'soon'"])
def test_what_is_no_date_is_named(date):
    with pytest.raises(InputError, match="date in quotes"):
        kept(f"started >= {date}")
