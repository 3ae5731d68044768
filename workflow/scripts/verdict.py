import sys
from pathlib import Path

from varimap.pipeline.session import Session
from varimap.pipeline.verdict import problems

lines = "".join(f"varimap: {line}\n" for line in problems(Session.of_file(snakemake.log[0])))
Path(snakemake.log[0]).write_text(lines, encoding="utf-8")
sys.exit(lines or 0)
