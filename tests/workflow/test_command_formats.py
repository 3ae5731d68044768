"""A command that names a format in place of patterns."""

from support import centre_outputs as made
from support.studies import Workspace

from varimap.measure.identity import definition
from varimap.study.experiment import MeasuredExperiment
from varimap.tables.runs import TableSchema


def test_a_format_is_no_part_of_a_runs_identity():
    named = MeasuredExperiment(command="./xhpl", format={"name": "hpl", "file": "HPL.out"})
    assert definition(named, {}) == definition(MeasuredExperiment(command="./xhpl"), {})


def test_a_format_reads_the_output_or_the_file_of_each_run(tmp_path):
    work = Workspace(tmp_path)
    invalid = made.STREAM.replace("Solution Validates", "Failed Validation")
    saved = {"12": made.STREAM, "4": invalid, "hpcg": made.HPCG, "iperf3": made.IPERF3}
    for name, text in (saved | {"hpl": made.HPL}).items():
        (tmp_path / f"{name}.txt").write_text(text)
    (tmp_path / "HPCG-Benchmark_old.txt").write_text(made.HPCG.replace("12.375", "99"))
    stream = {"command": "cat {threads}.txt", "factors": {"threads": [12, 4]}, "repeat": 2}
    work.write(
        stream=stream | {"format": "stream"},
        hpcg={"command": "cp hpcg.txt HPCG-Benchmark_$VARIMAP_RUN", "format": "hpcg", "repeat": 2},
        iperf3={
            "command": "cat iperf3.txt >> log",
            "format": {"name": "iperf3", "file": "log"},
            "repeat": 2,
        },
        hpl={
            "command": "cat hpl.txt # {variant}",
            "factors": {"variant": ["mine"]},
            "format": "hpl",
            "repeat": 2,
        },
    ).run(status=1)

    def schema(name):
        return TableSchema.load(work.results / name / "runs.parquet")

    runs = work.runs("stream")
    assert runs.query("kernel == 'Triad'")["bandwidth"].tolist() == [60000.5e6] * 2
    assert set(runs.query("threads == 4")["reason"]) == {"STREAM's validation failed"}
    assert work.runs("hpcg")["gflops"].tolist() == [12.375] * 2
    assert work.runs("iperf3")["bandwidth"].tolist() == [1e9] * 2
    assert schema("iperf3").metrics["bandwidth"].fixed == "duration"
    assert list(schema("hpl").factors) == ["variant", "nb"]
    assert set(work.runs("hpl")["variant"]) == {"mine"}
