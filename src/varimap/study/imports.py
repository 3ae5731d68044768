"""An experiment that was measured elsewhere: the `data:` form."""

from pydantic import Field

from varimap.study.fields import Section


class ImportedExperiment(Section):
    """Runs measured elsewhere."""

    data: str
    """A file, relative to the study file."""
    factors: list[str] = Field(default_factory=list)
    """The columns that were set."""
    metrics: list[str] = Field(default_factory=list)
    """The columns that were measured."""
