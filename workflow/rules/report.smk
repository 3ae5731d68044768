# Needs every table and finding. Makes the report.


rule report:
    """Write one offline HTML file."""
    input:
        wiring.before_report(),
    output:
        report(paths.report, category="Report", labels={"study": session.name}),
    log:
        paths.logs / "report.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        measuring=1,
    script:
        "../scripts/report.py"
