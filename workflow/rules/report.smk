rule report:
    """Write one offline HTML file, and its first screen as Markdown."""
    input:
        study=paths.study_as_run,
        runs=[paths.runs(name) for name in study.experiments],
        results=[paths.findings(name) for name in study.analyses],
    output:
        page=report(paths.report, category="Report", labels={"study": session.name}),
        brief=paths.brief,
        first_screen=paths.first_screen,
    log:
        paths.logs / "report.log",
    localrule: True
    resources:
        measuring=1,
        driver=1,
    run:
        from varimap.run.reporting import write

        write(session)
