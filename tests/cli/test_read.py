import typer
from typer.testing import CliRunner

from varimap.cli.read import read


def run(*arguments):
    app = typer.Typer()
    app.command()(read)
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


def test_csv_goes_to_stdout_and_the_rest_to_stderr(tmp_path):
    path = tmp_path / "runs.txt"
    path.write_text("flags;size;time (ms)\n-O2;4KiB;1,500\n-O3;8KiB\n")
    result = run(path, "--decimal", ",")
    assert result.stdout == "flags,size,time\n'-O2,4096,0.0015\n"
    assert "skipped 1 line" in result.stderr
    assert result.stderr.endswith("Units: size in B, time in s.\n")


def test_numbered_columns_can_be_kept(tmp_path):
    path = tmp_path / "runs.csv"
    path.write_text("n,run 1,run 2\n1,5,6\n")
    assert run(path, "--wide", "false").stdout == path.read_text()
    assert run(path, "--wide", "run *").stdout == "n,replicate,value\n1,1,5\n1,2,6\n"
