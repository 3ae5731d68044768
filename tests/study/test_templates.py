import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from varimap.errors import InputError
from varimap.measure.shell import arguments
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
        "printf %s $'{x}'",
        'printf %s "`printf %s {x}`"',
        'y=`printf %s "{x}"`; printf %s "$y"',
        "sh -c 'printf %s {x}'",
        "env A=1 /bin/bash -o pipefail -ec \"printf %s '{x}'\" 2>&1",
        "sh -c 'printf %s \"$1\"' sh {x}",
        "sh -c 'sh -c \"printf %s {x}\"'",
        'sh -c "printf %s \\"$(echo)\\"{x}"',
        'sh -c "printf %s `echo` {x}"',
        "eval printf %s {x}",
        'ssh() { shift 3; sh -c "$*"; }; ssh -p 22 host printf %s {x}',
        "bash <<END\nprintf %s {x}\nEND",
        "sh -e <<'END'\nprintf %s \"{x}\"\nEND",
        "true $((1 << 2)) &> /dev/null; cat <(printf %s {x}) # {x}",
    ],
)
@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(value=st.text(" a'\"$`\\;&|*(){}#~", max_size=8))
def test_the_shell_sees_the_value_as_it_is(command, value):
    filled = Template(command, ["x"]).fill({"x": value})
    assert subprocess.run(arguments(filled), capture_output=True, text=True).stdout == value


def test_a_level_that_is_a_whole_script_is_run():
    filled = Template("sh -c {script}", ["script"]).fill({"script": "echo a; echo b"})
    assert subprocess.run(arguments(filled), capture_output=True).stdout == b"a\nb\n"


def test_text_is_refused_in_arithmetic():
    template = Template("echo $(( {n} * 2 ))", ["n"])
    assert template.fill({"n": -3}) == "echo $(( -3 * 2 ))"
    with pytest.raises(InputError, match="as code"):
        template.fill({"n": "a[$(touch executed)]"})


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
