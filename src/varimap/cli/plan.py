"""`varimap plan`: counts and cost, before anything runs."""

import typer

from varimap.cli.options import CampaignOption, RetryOption, StudyArgument


def plan(
    context: typer.Context,
    study: StudyArgument,
    campaign: CampaignOption = None,
    retry_failed: RetryOption = False,
) -> None:
    """Check a study, and print what `run` would measure. Changes nothing.

    Give it the Snakemake options that `run` will get, such as --profile slurm.
    """
    from varimap.run.command_line import looking_request
    from varimap.run.driver import new_session
    from varimap.run.forecast import forecast

    request = looking_request(context.args, campaign, retry_failed=retry_failed)
    found = forecast(new_session(study, request))
    # The counts come first: a study is often planned on a laptop that lacks its programs.
    print(found)
    if found.obstacle:
        raise found.obstacle
