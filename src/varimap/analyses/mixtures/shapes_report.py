"""The sentences and figures of a `mixtures` analysis."""

import numpy as np
import pandas as pd
from scipy.stats import chi2

from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.mixtures import figures
from varimap.analyses.mixtures.each import name_of, warn_of_blocks, which
from varimap.analyses.unfinished import state_bad_runs
from varimap.analyses.wording import percent, spoken
from varimap.counting import counted
from varimap.models.distributions.mixture import Mixture

RUNS_FOR_DETAIL = 100
POOR_FIT = 1.36
"""Kolmogorov's 5% limit, times the root of the runs. A fitted distribution rarely comes near it."""


def report(folder: Folder, findings: Findings, metric: str) -> None:
    table = folder.read("numbers")
    fitted = table.dropna(subset="family")
    name, unit = spoken(metric), folder.layout.metrics[metric].unit
    state_bad_runs(folder, findings)
    findings.say(_overview(folder, fitted, name))
    shares = folder.read("multimodal")
    if sentence := _strongest_factor(shares):
        findings.say(sentence)
    _qualify(folder, findings, table)
    chosen = _examples(folder)
    which_ones = "" if len(chosen) == len(fitted) else " Typical fits for each count of modes."
    for figure_name, draw in {"fits": figures.histograms, "cdfs": figures.cdfs}.items():
        drawing = draw(chosen, name, unit)
        findings.figure(figure_name, drawing.figure, drawing.caption + which_ones, "distribution")
    if len(fitted) > 1:
        findings.figure("choices", *figures.choices(fitted))
    if shares["multimodal"].sum():
        findings.figure("multimodal", *figures.shares_by_factor(shares))
    findings.table("mixtures", "The mixture that fits each configuration best.")


def _examples(folder: Folder) -> list[figures.Example]:
    modes = folder.read("numbers")["modes"]
    return [
        figures.Example(
            name_of(folder, each["number"]),
            np.array(each["values"], dtype=float),
            [Mixture(*arguments) for arguments in each["fits"]],
            int(modes[each["number"]]),
        )
        for each in folder.facts("examples")
    ]


def _overview(folder: Folder, fitted: pd.DataFrame, name: str) -> str:
    if len(fitted) == 1:
        row, setting = fitted.iloc[0], name_of(folder, fitted.index[0])
        return (
            f"The {name}{f' at {setting}' if setting else ''} has {counted(row['modes'], 'mode')}. "
            f"The best fit is {counted(row['components'], row['family'] + ' component')}."
        )
    several, mixed = (fitted["modes"] > 1).sum(), (fitted["components"] > 1).sum()
    normal = ((fitted["family"] == "normal") & (fitted["components"] == 1)).sum()
    families = fitted["family"].value_counts()
    return (
        f"The {name} has several modes in {several:,} of {len(fitted):,} configurations "
        f"({percent(several / len(fitted))}). A mixture fits best in {mixed:,}, and a single "
        f"normal distribution in {normal:,}. The commonest family is {families.index[0]} "
        f"({families.iloc[0]:,})."
    )


def _strongest_factor(shares: pd.DataFrame) -> str | None:
    """The factor whose levels differ most surely, if a chi-squared test finds any that do."""
    surest, sentence = 0.01 / max(shares["factor"].nunique(), 1), None
    for factor, levels in shares.groupby("factor", sort=False):
        sizes = levels["configurations"]
        usual = levels["multimodal"].sum() / sizes.sum()
        if sizes.mean() * min(usual, 1 - usual) < 2:
            continue
        statistic = (sizes * (levels["share"] - usual) ** 2).sum() / (usual * (1 - usual))
        if (chance := chi2.sf(statistic, len(levels) - 1)) < surest:
            ordered = levels.sort_values("share", kind="stable")
            low, high, surest = ordered.iloc[0], ordered.iloc[-1], chance
            sentence = (
                f"The share with several modes varies most clearly with {factor}: from "
                f"{percent(low['share'])} at {low['level']} to {percent(high['share'])} at "
                f"{high['level']}."
            )
    return sentence


def _qualify(folder: Folder, findings: Findings, table: pd.DataFrame) -> None:
    for note, reason in folder.facts("reasons").items():
        if (chosen := table["note"] == note).any():
            findings.warn(f"Not fitted, for having {reason}: {which(folder, chosen)}.")
    if (chosen := table["note"] == "only normal tried").any():
        findings.warn(
            f"Only the normal family was tried in {which(folder, chosen)}: the others cannot take "
            "a value of zero or less."
        )
    if (chosen := table["misfit"] * np.sqrt(table["runs"]) > POOR_FIT).any():
        findings.warn(f"Even the best mixture fits poorly in {which(folder, chosen)}.")
    if (runs := table["runs"][table["family"].notna()].median()) < RUNS_FOR_DETAIL:
        findings.warn(
            f"With about {runs:.0f} runs a configuration, small modes are missed, chance gives "
            "about one configuration in twenty a second mode, and the families can hardly be told "
            "apart."
        )
    so = "There a mode may be a shift from one block to the next, rather than from run to run."
    warn_of_blocks(folder, findings, table, so)
