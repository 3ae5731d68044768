"""A plug-in analysis: how often each configuration has a slow run."""

from functools import partial

from matplotlib.figure import Figure

from varimap import Analysis, Inputs, NotEnoughData, Result


class SlowRuns(Analysis):
    times: float = 1.5
    """A run is slow if it takes this many times its configuration's median."""

    def run(self, inputs: Inputs) -> Result:
        runs = inputs.runs()
        frame, factors = runs.frame, list(runs.schema.factors)
        if not factors:
            raise NotEnoughData("There are no configurations to compare.")
        usual = frame.groupby(factors)["seconds"].transform("median")
        frame["slow"] = frame["seconds"] > self.times * usual
        shares = frame.groupby(factors)["slow"].mean()
        result = Result()
        result.say(f"{frame['slow'].sum()} of {len(frame)} runs were slow.")
        result.add_table("slow", shares.reset_index(), "The share of slow runs.", {"slow": "%"})
        result.add_figure("slow", partial(bars, shares), "The share of slow runs.")
        return result


def bars(shares):
    figure = Figure()
    shares.plot.barh(ax=figure.subplots(), xlabel="share of slow runs")
    return figure
