"""The designs that a study can name with `kind`."""

from pathlib import Path

from varimap.design.base import Design
from varimap.registry import Registry
from varimap.study.experiment import DesignChoice
from varimap.study.fields import validated

DESIGNS: Registry[Design] = Registry(
    "design",
    "varimap.design.base:Design",
    {
        "factorial": "varimap.design.factorial:Factorial",
        "fractional": "varimap.design.fractional:Fractional",
        "semi_random": "varimap.design.semi_random:SemiRandom",
        "latin_hypercube": "varimap.design.space_filling:LatinHypercube",
        "sobol": "varimap.design.space_filling:Sobol",
        "adaptive": "varimap.design.adaptive:Adaptive",
        "list": "varimap.design.listed:Listed",
    },
    required=["choose"],
)


def find_design(choice: DesignChoice, folder: Path = Path()) -> Design:
    return validated(DESIGNS.find(choice.kind, folder), choice.model_dump())
