"""A fitted model, and how one comes back from a result's folder."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from varimap.analyses.registry import ANALYSES
from varimap.errors import InputError
from varimap.study.fields import validated
from varimap.tables.runs import TableSchema

State = Mapping[str, Any]
"""Values by name, each a DataFrame or data that JSON can hold. NumPy's values are welcome."""


class Subject(NamedTuple):
    """What a model predicts, and what it learned from. With this, the report gives it sliders."""

    name: str
    unit: str
    points: pd.DataFrame
    measured: NDArray[np.float64]
    band: str = "A new measurement should fall in the interval 9 times in 10."
    """What `lower` and `upper` mean."""


class Model:
    """A fitted model, which `Result.predict` and `varimap predict` ask."""

    def predict(self, points: pd.DataFrame) -> pd.DataFrame:
        """Columns to set beside `points`, starting with `prediction`, `lower` and `upper`.

        `points` has the factors that the user gave, in base units.
        """
        raise NotImplementedError

    def with_options(self, **options: Any) -> "Model":
        """The model with further settings of a prediction, such as `slower_than`."""
        if options:
            raise InputError(f"this model does not take `{next(iter(options))}`")
        return self

    def state(self) -> State:
        """All that `Analysis.restore` needs to make it again."""
        raise NotImplementedError


class SavedModel(Model):
    """Restored on first use, so that to read a result imports neither its method nor a plug-in."""

    def __init__(
        self, settings: dict[str, Any], state: State, schema: TableSchema, folder: Path
    ) -> None:
        self._settings, self._state, self._schema, self._folder = settings, state, schema, folder

    @cached_property
    def restored(self) -> Model:
        # A plug-in's path starts from the working folder, which holds `results/`.
        places = self._folder.resolve().parents
        file = self._settings["method"].rpartition(":")[0]
        start = next((place for place in places if (place / file).is_file()), Path())
        analysis = validated(ANALYSES.find(self._settings["method"], start), self._settings)
        model: Model = analysis.restore(self._state, self._schema)
        return model

    def with_options(self, **options: Any) -> Model:
        return self.restored.with_options(**options)

    def predict(self, points: pd.DataFrame) -> pd.DataFrame:
        return self.restored.predict(points)

    def state(self) -> State:
        return self._state
