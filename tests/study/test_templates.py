import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from varimap.errors import InputError
from varimap.study.expressions import Expression
from varimap.study.templates import Template


@pytest.mark.parametrize(
    "command",
    [
        "printf %s {x}",
        "printf %s '{x}'",
        'printf %s "{x}"',
        'printf %s "$(printf %s {x})"',
        "# don't\nprintf %s {x}",
        "tr -d '\\n' <<END\n{x}\nEND",
        "tr -d '\\n' <<'END'\n{x}\nEND",
    ],
)
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(value=st.text(" a'\"$`\\;&|*(){}#~", max_size=8))
def test_the_shell_sees_the_value_as_it_is(command, value):
    filled = Template(command, ["x"]).fill({"x": value})
    assert subprocess.run(filled, shell=True, capture_output=True, text=True).stdout == value


@pytest.mark.parametrize(
    "command",
    [
        "echo $0 $x ${x} ${HOME:-/}",
        "awk '{print $1}' | awk '{print}' | awk 'END{exit}'",
        "find . -exec ls {} +",
        "curl -w %{time_total}",
        """echo '{"a": {"b": 1}}' {1..3} {a,b}""",
    ],
)
def test_other_braces_are_left_alone(command):
    assert Template(command, ["x"]).fill({"x": 1}) == command


def test_an_unknown_name_is_refused_and_can_be_escaped():
    with pytest.raises(InputError, match="unknown factor 'tlie'; did you mean 'tile'"):
        Template("./solver {tlie}", ["tile"])
    assert Template("{{tile}} {tile}", ["tile"]).fill({"tile": 2}) == "{tile} 2"


def test_files_are_filled_without_quotes():
    assert (
        Template("a = {x}, {y}", ["x", "y"], "text").fill({"x": "b c", "y": True})
        == "a = b c, true"
    )


def test_a_python_format_is_refused_with_what_to_write():
    with pytest.raises(InputError, match=r"""padded: ."%03d" % x"""):
        Template("./solver mesh{x:03d}", ["x"])
    assert Expression('"%03d" % x', ["x"])({"x": 7}) == "007"
