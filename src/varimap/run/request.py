"""What the user asked for, read from Snakemake's command line and profile."""

import contextlib
import io
import os
import re
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator

from varimap.errors import InputError, under
from varimap.measure import scheduler, variables
from varimap.measure.launchers import Shape, job_resources
from varimap.measure.site import Site, default_system
from varimap.measure.submitting import Kind, generic_kind
from varimap.study.fields import Section, validated
from varimap.study.loading import parse_yaml, read_text
from varimap.study.model import check_name
from varimap.study.templates import as_text

_Text = Annotated[str, BeforeValidator(as_text)]
_LOOKING_ONLY = (
    *("dag", "rulegraph", "filegraph", "d3dag", "lint", "report", "reporter", "summary"),
    *("detailed_summary", "list_rules", "list_target_rules", "list_changes", "unlock"),
    *("conda_create_envs_only", "delete_all_output", "touch"),
)


class Settings(Section):
    """The keys of `--config`, and of `config:` in a profile."""

    system: _Text | None = None
    """The machine's name in the journal. Default: Slurm's cluster name, or else `local`."""
    variables: dict[str, _Text] = {}
    """Values for `{name}` that differ between systems, such as a path. `$NAME` is expanded."""
    launcher: str | None = None
    """The site's template for `{launcher}`, such as `aprun -n {ranks} -N {ranks_per_node}`."""
    campaign: _Text | None = None
    """The label of this pass over the study. Default: the latest, or `default`."""
    retry_failed: bool = False
    """Give each failed or timed-out run another try."""
    measure: bool = True
    """With `false`, report on the runs that the journal has and make none."""
    same: bool = False
    """Your word that a changed program, input or machine is the same thing. It is recorded."""


class Request(BaseModel):
    site: Site
    workdir: Path
    campaign: str | None = None
    retry_failed: bool = False
    measure: bool = True
    same: bool = False
    executes: bool = False
    """Whether jobs will run, as they do not in a dry run or for a graph."""
    draws_graph: bool = False
    by_snakemake: bool = False
    """Whether the user typed `snakemake`, whose options are spelled otherwise."""
    checks_machine: bool = True


def read_request(argv: Sequence[str], imported_with: Mapping[str, Any] | None = None) -> Request:
    """Snakemake has no executor yet when it reads the workflow, so its line is read again.

    `imported_with` has the settings that an importing workflow gives, whose line it then is.
    """
    from snakemake.cli import parse_args

    chatter = io.StringIO()
    try:
        with contextlib.redirect_stderr(chatter), contextlib.redirect_stdout(chatter):
            _, args = parse_args(list(argv))
    except SystemExit:
        complaint = chatter.getvalue().strip().splitlines()[-1]
        raise InputError(complaint.rpartition("error: ")[2].removeprefix("Error: ")) from None
    settings = _settings(args, imported_with)
    looking = any(getattr(args, mode, None) for mode in _LOOKING_ONLY)
    return Request(
        site=_site(settings, args),
        workdir=Path(args.directory or ".").resolve(),
        executes=not (looking or args.dryrun or args.executor in ("dryrun", "touch")),
        draws_graph=any(getattr(args, mode) for mode in ("dag", "rulegraph", "filegraph")),
        checks_machine=not looking,
        **settings.model_dump(include={"campaign", "retry_failed", "measure", "same"}),
    )


def plain_request(**choices: Any) -> Request:
    """The request of a command line with no Snakemake options, without loading Snakemake."""
    return Request(site=_site(Settings(), None), workdir=Path.cwd(), **choices)


def _settings(args: Namespace, imported_with: Mapping[str, Any] | None) -> Settings:
    from snakemake.cli import get_profile_dir

    def ours(entries: dict[str, Any]) -> dict[str, Any]:
        known = entries if imported_with is None else Settings.model_fields
        return {key: value for key, value in entries.items() if key in known}

    # Snakemake lets `--config` replace a profile's whole `config`, and its system with it.
    written: dict[str, Any] = {}
    for profile in args.profile or []:
        path = get_profile_dir(profile)[1]
        with under("config", file=path):
            of_profile = ours(_entries(parse_yaml(read_text(path)).get("config") or {}))
            validated(Settings, of_profile)
        written |= of_profile
    given = {**(imported_with or {}), **ours(_entries(args.config or []))}
    if isinstance(given.get("variables"), dict):
        given["variables"] = written.get("variables", {}) | given["variables"]
    with under("--config"):
        settings = validated(
            Settings, given | {k: v for k, v in written.items() if _same(v, given.get(k, v))}
        )
        for key in ("system", "campaign"):
            if (name := getattr(settings, key)) is not None:
                check_label(name, key)
    return settings


def _same(of_profile: object, given: object) -> bool:
    """Whether an entry of the command line is only the profile's, as Snakemake wrote it out."""
    return given == of_profile or (isinstance(of_profile, str) and given == repr(of_profile))


def check_label(label: str, key: str) -> None:
    if key == "system":
        check_name(label, key)
    elif label in ("latest", "all") or not label.strip() or not label.isprintable():
        raise InputError(f"'{label}' cannot be a campaign's label", key=key)


def _entries(config: Mapping[str, Any] | Sequence[str]) -> dict[str, Any]:
    """Values stay as they were typed: the campaign 2026.10 is not the number 2026.1."""
    if isinstance(config, Mapping):
        return dict(config)
    pairs = (entry.partition("=") for entry in config)
    return {key: parse_yaml(text) if key == "variables" else text for key, _, text in pairs}


def _site(settings: Settings, args: Namespace | None) -> Site:
    submits = _scheduler(args) if args else None
    resources = _measuring_resources(args) if args and submits else {}
    system = settings.system or default_system(os.environ, on_slurm=submits == "slurm")
    if not system:
        raise InputError("Slurm does not answer (scontrol show config); try again, or set `system`")
    for name, text in settings.variables.items():
        with under(f"variables.{name}"):
            variables.expanded(text, os.environ)
    return Site(
        system=system,
        submits=submits,
        allocation=[] if submits else scheduler.allocated_nodes(os.environ),
        variables=settings.variables,
        launcher=settings.launcher,
        time_limit=60.0 * int(resources["runtime"]) if "runtime" in resources else None,
        resources=resources,
        picks_partition="slurm_partition" not in resources
        and bool(
            _plugin_option(args, "slurm_partition_config")
            or os.environ.get("SNAKEMAKE_SLURM_PARTITIONS")
        ),
    )


def _scheduler(args: Namespace) -> Kind | Literal["other"] | None:
    if args.executor in (None, "local", "dryrun", "touch"):
        return None
    if args.executor == "slurm":
        return "slurm"
    # Only with our own submit script do we know which scheduler options a job will get.
    with contextlib.suppress(OSError):
        script = Path(_plugin_option(args, "cluster_generic_submit_cmd"))
        if args.executor == "cluster-generic" and b"measure.submitting" in script.read_bytes():
            return generic_kind(os.environ)
    return "other"


def _measuring_resources(args: Namespace) -> dict[str, str]:
    from snakemake.exceptions import WorkflowError

    defaults = args.default_resources or {}
    # Snakemake's default resources do not apply to those that the `measure` rule sets itself.
    own = {*job_resources(Shape()), "mem_mb", "mem", "disk_mb", "disk", "tmpdir"}
    chosen = {name: value for name, value in defaults.items() if name not in own}
    chosen |= (args.set_resources or {}).get("measure", {})
    values = {}
    for name, resource in chosen.items():
        # A resource that depends on the job's wildcards or inputs cannot be worked out here.
        if not re.search(r"\b(wildcards|input)\.", str(resource.raw)):
            context = {"input": [], "attempt": 1, "threads": 1, "rulename": "measure"}
            try:
                value = resource.evaluate(None, async_run=None, **context).value
            except (WorkflowError, ValueError):
                cause = f"Snakemake reads {resource.raw} as Python, and cannot use the result"
                raise InputError(f"{cause}; write text as \"'text'\"", key=name) from None
            if value:
                values[name] = str(value)
    for name in ("qos", "reservation"):
        if for_all_jobs := _plugin_option(args, f"slurm_{name}"):
            values[name] = for_all_jobs
    return values


def _plugin_option(args: Namespace | None, name: str) -> str:
    value = getattr(args, name, None)
    return str(value) if isinstance(value, str | Path) else ""  # unset, it is a sentinel
