"""An experiment's commands and files, filled in for one configuration at a time."""

import shlex
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from varimap.benchmarks.base import Benchmark
from varimap.benchmarks.registry import BENCHMARKS
from varimap.errors import InputError, under, unknown
from varimap.formats.registry import of_a_command
from varimap.measure import identity, launchers, mpi_recording, variables
from varimap.measure.batch import Procedure
from varimap.measure.environment import Environments, user_environment
from varimap.measure.hiding import Mask, secrets
from varimap.measure.launchers import LAYOUT_NAMES, Shape
from varimap.measure.site import Site
from varimap.study.experiment import MeasuredExperiment
from varimap.study.expressions import Expression
from varimap.study.fields import validated
from varimap.study.loading import StudyFile
from varimap.study.remedy import SWITCH
from varimap.study.templates import Language, Template, Verbatim, as_text
from varimap.study.units import Value

HOOKS = ("setup", "teardown", "before_run", "after_run")
Factors = Mapping[str, Value]


class Workload:
    """Checks the experiment's names and expressions as it is made."""

    def __init__(
        self,
        experiment: MeasuredExperiment,
        factors: Sequence[str],
        source: StudyFile,
        site: Site,
        scratch: Path,
    ) -> None:
        self.experiment, self.factors, self.site = experiment, list(factors), site
        self.folder, self.scratch = source.folder, scratch
        self.study_file = source.path
        env = self.user_environment = user_environment()
        self.variables = {name: variables.expanded(v, env) for name, v in site.variables.items()}
        self._hidden = variables.borrowed(site.variables, env)
        self._secret = secrets(site.variables, env)
        self.mask = Mask(self._hidden)
        self.definition = identity.definition(experiment, source.templates)
        self.recipe = identity.recipe_id(self.definition)
        self.options: dict[str, Any] = identity.canonical_options(experiment.options)
        with under("benchmark"):
            name = experiment.benchmark
            self.benchmark = BENCHMARKS.find(name, self.folder) if name else None
        with under("format"):
            stated = experiment.format
            self.format = of_a_command(stated.name, self.folder) if stated else None
        self.has_own_adapter = bool(name and name not in BENCHMARKS.built_in)
        if experiment.remedy and SWITCH not in self.factors:
            raise InputError(f"it needs the factor `{SWITCH}: [false, true]`", key="remedy")
        self.derived = derivations(experiment, self.factors)
        self._known = ["study_dir", *site.variables, *self.options, *self.factors, *self.derived]
        self.mpi = (
            self.benchmark.mpi if self.benchmark else "{launcher}" in (experiment.command or "")
        )
        if self.mpi:
            self._known += LAYOUT_NAMES
        self.templates: dict[str, Template] = {}
        self._read_templates(source)
        own = [*self.options, *self.factors, *self.derived]
        self._setting_names = [name for name in own if self.is_setting(name)]
        self._adapters: dict[str, Benchmark] = {}
        self.environments = Environments(scratch / "work", mpi=self.mpi)
        self.mpi_family = cache(lambda modules: launchers.mpi_family(self.environments(modules)))

    def _read_templates(self, source: StudyFile) -> None:
        experiment = self.experiment
        texts: dict[str, tuple[object, Language]] = {
            key: (getattr(experiment, key), "shell")
            for key in ("command", "build", *HOOKS, "launcher_args")
        }
        texts["launcher"] = (
            (experiment.launcher or self.site.launcher, "shell") if self.mpi else (None, "shell")
        )
        texts |= {f"env.{name}": (as_text(v), "environment") for name, v in experiment.env.items()}
        texts |= {f"modules.{n}": (v, "text") for n, v in enumerate(experiment.modules, start=1)}
        texts |= {f"files.{name}": (source.templates[name], "text") for name in experiment.files}
        texts |= {
            f"metrics.{name}.file": (m.file, "text") for name, m in experiment.metrics.items()
        }
        texts |= {f"options.{name}": (v, "text") for name, v in self.options.items()}
        texts["format.file"] = (self._result_file(), "text")
        if experiment.remedy:
            texts["remedy"] = (experiment.remedy.command, "shell")
        if experiment.container:
            texts["container.image"] = (experiment.container.image, "text")
            texts["container.args"] = (experiment.container.args, "shell")
        for key, (text, language) in texts.items():
            launches = key in ("command", "remedy", *HOOKS) and self.mpi
            if isinstance(text, str):
                with under(key):
                    known = [*self._known, "launcher"] if launches else self._known
                    self.templates[key] = Template(text, known, language)

    def _result_file(self) -> str | None:
        experiment = self.experiment
        if not (experiment.format and self.format):
            return None
        if experiment.format.file is not None:
            return experiment.format.file
        if self.format.file and experiment.each_node and not experiment.files:
            raise InputError(
                "the nodes would write their results to one folder; list the tool's input under "
                "`files`, which gives each its own, or name a `file` on the node",
                key="format",
            )
        return self.format.file

    @property
    def procedure(self) -> Procedure:
        experiment = self.experiment
        # A probe of noise would take each look at it for noise.
        is_sensitive = bool(self.benchmark and self.benchmark.traces)
        return Procedure(
            study_folder=str(self.folder),
            work_folder=str(self.scratch / "work"),
            fresh_folder=bool(experiment.files or (self.benchmark and self.benchmark.fresh_folder)),
            mpi=self.mpi,
            records_mpi=bool(experiment.record_mpi),
            warmup=experiment.warmup,
            timeout=experiment.timeout,
            vitals=("at the ends" if is_sensitive else "all") if experiment.vitals else "none",
            remedy=experiment.remedy.model_dump(exclude={"command"}) if experiment.remedy else {},
            hidden=self._hidden,
            secret=self._secret,
        )

    def values(self, factors: Factors) -> dict[str, Any]:
        """Everything that a placeholder can name."""
        values = {"study_dir": str(self.folder), **self.variables, **self.options, **factors}
        for name, expression in self.derived.items():
            with under(f"derived.{name}"):
                values[name] = expression(values)
        for name in self.options:
            if template := self.templates.get(f"options.{name}"):
                values[name] = template.fill(values)
        return values

    def shape(self, values: Mapping[str, Any]) -> Shape:
        if self.benchmark and self.benchmark.synthetic and not self.mpi:
            return Shape()  # its `nodes` are simulated ones
        shape = launchers.shape_of(values, mpi=self.mpi)
        if self.experiment.each_node and "nodes" not in values:
            nodes = int(self.site.resources.get("nodes", 1))
            return Shape(nodes, nodes, 1)
        return shape

    def adapter(self, values: Mapping[str, Any]) -> Benchmark:
        """The benchmark at these settings."""
        assert self.benchmark
        settings = {name: values[name] for name in self._setting_names}
        # Factors that only the set-up uses repeat the same settings many times.
        if (key := repr(settings)) in self._adapters:
            return self._adapters[key]
        try:
            return self._adapters.setdefault(key, validated(self.benchmark, settings))
        except InputError as error:
            name = error.key.partition(".")[0]
            section = "factors" if name in self.factors else "options"
            raise InputError(error.cause, key=f"{section}.{error.key}" if name else "") from None

    def is_setting(self, name: str) -> bool:
        """Whether the benchmark takes this name. One that takes any gets those left over."""
        if self.benchmark is None:
            return False
        if name in self.benchmark.model_fields:
            return True
        return self.benchmark.model_config.get("extra") == "allow" and name not in self.used_names()

    def used_names(self, *, without: str = "") -> set[str]:
        """The names that reach a run other than as a benchmark's setting."""
        used = set(LAYOUT_NAMES if self.mpi else LAYOUT_NAMES[:3])
        used |= {SWITCH} if self.experiment.remedy else set()
        used = used.union(*(t.names for key, t in self.templates.items() if key != without))
        for name, expression in reversed(self.derived.items()):
            if name in used or (self.benchmark and name in self.benchmark.model_fields):
                used.update(expression.names)
        return used

    @cached_property
    def used_variables(self) -> list[str]:
        own = {*self.options, *self.factors, *self.derived}
        named = self.used_names().union(*(each.names for each in self.derived.values()))
        return [name for name in self.variables if name in named - own]

    @property
    def site_launcher(self) -> str:
        """The profile's launcher, if this experiment uses it."""
        used = self.mpi and not self.experiment.launcher
        return (self.site.launcher or "") if used else ""

    def variable_digests(self, values: Mapping[str, str]) -> dict[str, str]:
        """Of those that the experiment uses. A path in the study's folder moves with it."""
        return {
            name: variables.digest(name, values[name].replace(str(self.folder), "."), self.recipe)
            for name in self.used_variables
            if name in values
        }

    def fill(self, key: str, values: Mapping[str, Any]) -> str:
        return self.templates[key].fill(values) if key in self.templates else ""

    def modules(self, values: Mapping[str, Any]) -> list[str]:
        names = (self.fill(key, values) for key in self.templates if key.startswith("modules."))
        return [name for name in names if name]

    def with_counts(self, values: dict[str, Any]) -> dict[str, Any]:
        """`values`, with the counts of nodes, ranks and threads that follow from the others."""
        if not self.mpi:
            return values
        shape = self.shape(values)
        counts = (shape.nodes or 1, shape.ranks, shape.ranks_per_node or shape.ranks, 1)
        return dict(zip(LAYOUT_NAMES, counts, strict=True)) | values

    def launch_values(self, factors: Factors) -> dict[str, Any]:
        """`with_counts`, and the launcher's line."""
        given = self.values(factors)
        values = self.with_counts(given)
        if self.mpi:
            line = self._launcher(self.shape(given), values), self.fill("launcher_args", values)
            values["launcher"] = Verbatim(" ".join(filter(None, line)))
        return values

    def _launcher(self, shape: Shape, values: Mapping[str, Any]) -> str:
        if "launcher" in self.templates:
            return self.fill("launcher", values)
        if self.site.uses_srun:
            return " ".join(launchers.srun(shape))
        placement = not self.site.one_machine
        needed = placement or shape.threads is not None
        family = self.mpi_family(tuple(self.modules(values))) if needed else None
        words = launchers.mpiexec(
            shape,
            placement=placement,
            open_mpi=family in launchers.OPEN_MPI,
            slot_a_core=self.site.has_a_slot_a_core,
        )
        return " ".join(words)

    @property
    def compiled(self) -> list[str]:
        """The probes that must be compiled first. An image brings its own."""
        own = self.benchmark.probe if self.benchmark else None
        needed = [own, mpi_recording.LIBRARY if self.experiment.record_mpi else None]
        return [] if self.experiment.container else [probe for probe in needed if probe]

    def probe_path(self, probe: str, modules: Sequence[str]) -> Path:
        """Where the probe is compiled to: apart for each system and set of modules."""
        toolchain = identity.recipe_id({"system": self.site.system, "modules": list(modules)})
        return self.scratch / "probes" / toolchain / probe

    def probe_program(self, probe: str, values: Mapping[str, Any]) -> str:
        """The probe as a word of a command."""
        if self.experiment.container:
            return f"varimap-{probe}"
        return shlex.quote(str(self.probe_path(probe, self.modules(values))))

    def image(self, values: Mapping[str, Any]) -> Path | None:
        return (
            self.folder / self.fill("container.image", values)
            if self.experiment.container
            else None
        )

    def bare_command(self, values: Mapping[str, Any]) -> str:
        """The command without its launcher or container."""
        if self.benchmark is None:
            return self.fill("command", {**values, "launcher": Verbatim()}).strip()
        command = self.adapter(values).command()
        line = command if isinstance(command, str) else shlex.join(map(as_text, command))
        if probe := self.benchmark.probe:
            line = " ".join([self.probe_program(probe, values), *line.split(maxsplit=1)[1:]])
        return line

    def checked_names(self) -> set[str]:
        """Those whose values an expression, an allocation or a benchmark may refuse."""
        names = {*LAYOUT_NAMES, *self._setting_names}.union(
            *(e.names for e in self.derived.values())
        )
        strict = (
            t for key, t in self.templates.items() if "((" in t.text or key.startswith("options.")
        )
        return names.union(*(template.names for template in strict))

    def check_arithmetic(self, values: Mapping[str, Any]) -> None:
        for key, template in self.templates.items():
            if "((" in template.text:
                with under(key):
                    template.fill(dict.fromkeys(template.names, 1) | dict(values))

    def check_settings(self) -> None:
        """A benchmark's option or factor that nothing takes is a slip, not a setting."""
        if self.benchmark is None:
            return
        used = self.used_names()
        for section, names in (("options", self.options), ("factors", self.factors)):
            for name in names:
                if name not in used and not self.is_setting(name):
                    known = [*self.benchmark.model_fields, *(LAYOUT_NAMES if self.mpi else ())]
                    raise InputError(unknown("setting", name, known), key=f"{section}.{name}")


def derivations(experiment: MeasuredExperiment, factors: Sequence[str]) -> dict[str, Expression]:
    """The `derived` expressions. Each may name the options, the factors and those before it."""
    derived: dict[str, Expression] = {}
    for name, text in experiment.derived.items():
        with under(f"derived.{name}"):
            derived[name] = Expression(text, [*experiment.options, *factors, *derived])
    return derived
