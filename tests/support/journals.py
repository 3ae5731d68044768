"""Journals as another machine, or the release of format 1, would have written them."""

import shutil

from varimap.measure import journal, notes


def rewrite(folder, header=lambda each: each, run=lambda each: each):
    for path in journal.files(folder):
        records = [{k: v for k, v in each.items() if k != "crc"} for each in journal.read(path)]
        path.write_bytes(
            b"".join(map(journal.sealed, [header(records[0]), *map(run, records[1:])]))
        )


def _without(record, *keys):
    return {key: value for key, value in record.items() if key not in keys}


def as_first_released(folder, **facts):
    def header(each):
        provenance = _without(each["provenance"], "processors") | {"os": "Debian GNU/Linux 12"}
        newer = ("conduct", "variable_digests", "launcher", "sources")
        return _without(each, *newer) | {"provenance": provenance} | facts

    rewrite(folder, header, lambda each: _without(each, "inputs", "signature"))
    for path in notes.files(folder):
        path.unlink()


def as_measured_on(folder, **facts):
    rewrite(folder, lambda each: each | {"provenance": each["provenance"] | facts})


def merge(source, target):
    for path in journal.files(source):
        shutil.copy(path, target)
