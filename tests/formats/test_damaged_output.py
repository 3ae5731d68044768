"""Whatever happened to a file, it gives right rows or a clear error."""

import random

import pytest
from support.tool_outputs import SAMPLES, ior_text

from varimap.errors import InputError
from varimap.formats.registry import FORMATS, detect

each_sample = pytest.mark.parametrize(("name", "text"), SAMPLES.values(), ids=SAMPLES)
NOISE = [
    "srun: job 4242 queued and waiting for resources",
    "slurmstepd: error: Detected 1 oom-kill event(s)",
    "[0] MPI startup(): libfabric provider: verbs",
    "Currently Loaded Modules:  1) gcc/12.2   2) mpich/4.1",
    "",
]


def rows(name, text):
    try:
        return [row for run in FORMATS[name]().read(text).runs for row in run.rows()]
    except InputError as error:
        assert str(error).startswith(f"no complete {name} result")
        return []


def is_among(row, truth):
    return any(row.items() <= whole.items() for whole in truth)


@each_sample
def test_only_its_own_format_recognises_it(name, text):
    tools = {each: FORMATS[each]() for each in FORMATS}
    assert list(detect(text, tools)) == [name]
    assert not detect("\n".join(NOISE), tools)


@each_sample
def test_a_cut_at_any_byte_keeps_only_what_is_true(name, text):
    truth = rows(name, text)
    kept = 0
    for end in range(len(text) + 1):
        for row in rows(name, text[:end]):
            kept += 1
            assert is_among(row, truth), text[:end][-80:]
    assert kept >= len(truth) > 0


@each_sample
@pytest.mark.parametrize("joint", ["", "\n", "slurmstepd: error: *** JOB 7 CANCELLED ***\n"])
def test_a_run_cut_short_does_not_spoil_the_next(name, text, joint):
    truth = rows(name, text)
    for end in random.Random(1).sample(range(len(text)), 120):
        found = rows(name, text[:end] + joint + text)
        assert all(is_among(row, truth) for row in found), text[:end][-80:]
        assert found[-len(truth) :] == truth, text[:end][-80:]


@each_sample
def test_joined_runs_are_all_kept(name, text):
    assert rows(name, text + "\n".join(NOISE) + text) == rows(name, text) * 2


@each_sample
@pytest.mark.parametrize("label", ["0: ", "  0: ", "[0] ", "[1,0]<stdout>:"])
def test_rank_labels_and_windows_line_ends(name, text, label):
    labelled = "".join(f"{label}{line}\r\n" for line in text.splitlines())
    assert rows(name, labelled) == rows(name, text)


@each_sample
def test_a_missing_final_line_end_loses_nothing(name, text):
    assert rows(name, text.rstrip("\n")) == rows(name, text)


@each_sample
def test_noise_between_lines(name, text):
    if text.startswith("{"):
        noisy = "\n".join([*NOISE, text, *NOISE])
    else:
        noise = random.Random(2)
        noisy = "".join(f"{line}\n{noise.choice(NOISE)}\n" for line in text.splitlines())
    assert rows(name, noisy) == rows(name, text)


def test_ranks_that_print_at_once_are_told_apart():
    outputs = [ior_text("64 KiB", first=100), ior_text("128 KiB", first=500)]
    pairs = zip(*(output.splitlines() for output in outputs), strict=True)
    mixed = "".join(f"0: {first}\n1: {second}\n" for first, second in pairs)
    assert rows("ior", mixed) == rows("ior", "".join(outputs))


@each_sample
def test_shuffled_or_lost_lines_invent_no_measurement(name, text):
    metrics = FORMATS[name].metrics
    true_values = {row.get(metric) for row in rows(name, text) for metric in metrics}
    shuffler, kept = random.Random(3), 0
    for _ in range(150):
        lines = text.splitlines(keepends=True)
        start = shuffler.randrange(len(lines))
        window = slice(start, start + shuffler.choice([2, 5, len(lines)]))
        lines[window] = shuffler.sample(lines[window], max(1, len(lines[window]) - 1))
        for row in rows(name, "".join(lines)):
            kept += 1
            if row.get("job") != "pair":  # sums over its clones
                assert {row[metric] for metric in metrics if metric in row} <= true_values
    assert kept


@each_sample
def test_garbled_bytes_never_give_a_traceback(name, text):
    garbler = random.Random(4)
    for _ in range(300):
        letters = list(text)
        for _ in range(3):
            junk = garbler.choice(['"', "-", ".", " ", "\n", "9" * 30, "e999", "²", "\0", "}", "0"])
            letters[garbler.randrange(len(letters))] = junk
        assert isinstance(rows(name, "".join(letters)), list)


@pytest.mark.parametrize("spelling", ["write", "Write", "WRITE", " write"])
def test_ior_rows_are_read_in_any_letter_case(spelling):
    text = (
        "access,bw(MiB/s),block(KiB),xfer(KiB),total(s),iter\n"
        f"{spelling},2.0,1024.0,64.0,0.5,0\nread,4.0,1024.0,64.0,0.25,0\n"
    )
    rows = FORMATS["ior"]().read(text).runs[0].results
    assert [(row["operation"], row["bandwidth"]) for row in rows] == [
        ("write", 2 * 2**20),
        ("read", 4 * 2**20),
    ]
