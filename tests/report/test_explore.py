"""The Explore section in real Chromium, on synthetic runs. What it shows equals the CSV files."""

import csv
from itertools import product
from urllib.parse import urlencode
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from support.analyses import runs_table
from support.browser import (
    everything_in,
    facts,
    opened,
    read_csv,
    saved,
    serious_faults,
    traces,
    visit,
)

from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.result import Result
from varimap.analyses.running import run_analysis
from varimap.analyses.sweep import add_sweep
from varimap.figures.labels import shown
from varimap.report.page import write_report

pytestmark = pytest.mark.xdist_group("explore")

MARKUP = '<a href="#x">&lt;</a>$x$'
FORMULA = "=1+1</script><!--\x01"
MIB, DAYS, STEP, BAD_DAY = 2**20, 60, 30, 45
FACTORS = ["threads", "size", "<b>"]


def grid():
    rng = np.random.default_rng(0)
    levels = product([1, 2, 4, 8], [4096, 65536, MIB, 4 * MIB], [MARKUP, FORMULA], range(8))
    frame = pd.DataFrame(levels, columns=[*FACTORS, "replicate"]).sample(frac=1, random_state=1)
    level = 20 * MIB * frame["threads"] ** 0.5 * np.where(frame["<b>"] == MARKUP, 1, 2)
    frame["rate"] = level * frame["size"] ** 0.05 * rng.lognormal(0, 0.05, len(frame))
    frame["seconds"] = 100 * MIB / frame["rate"]
    frame["run"] = [f"r{number}" for number in frame.index]
    frame["host"] = [f"node{number % 5}" for number in frame.index]
    frame["started"] = pd.date_range("2024-03-01", periods=len(frame), freq="min", tz="UTC")
    frame["status"] = np.where(frame["run"] == "r3", "failed", "ok")
    frame["reason"] = np.where(frame["run"] == "r3", "exit status 3", None)
    frame["rate"] = frame["rate"].where(frame["status"] == "ok")
    frame["log"] = "what a good run printed"
    metrics = {"rate": {"unit": "B/s", "better": "higher"}, "seconds": {"unit": "s"}}
    return runs_table(frame, FACTORS, metrics, {"size": "B"})


def nights():
    frame = pd.DataFrame(product(range(DAYS), "abcd"), columns=["day", "app"])
    noise = np.random.default_rng(0).lognormal(0, 0.01, len(frame))
    slower = np.where((frame["app"] == "c") & (frame["day"] >= STEP), 1.5, 1)
    frame["wall"] = 10 * noise * slower * np.where(frame["day"] == BAD_DAY, 3, 1)
    frame["started"] = pd.Timestamp("2024-01-01 12:00Z") + pd.to_timedelta(frame["day"], "D")
    frame["commit"] = [f"c{day // 10}" for day in frame["day"]]
    return runs_table(frame, ["app"], {"wall": {"unit": "s", "better": "lower"}})


def save(folder, tables, **settings):
    analysis = find_analysis(settings)
    result = run_analysis(Inputs(analysis, tables, 1))
    assert result.status == "ok", result.warnings
    result.figures.drawings.clear()
    add_sweep(result)
    result.save(folder)
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root, tables = tmp_path_factory.mktemp("explored"), {"io": grid(), "nightly": nights()}
    for name, table in tables.items():
        (root / name / "failed").mkdir(parents=True)
        table.save(root / name / "runs.parquet")
    runs = tables["io"].frame["run"]
    vitals = pd.DataFrame({"run": runs, "cpu_wait": runs.str[1:].astype(int) / 1000})
    vitals.assign(files="/a/private/path").to_parquet(root / "io/vitals.parquet")
    (root / "io/failed/r3.txt").write_text(f"{'early ' * 400}disk full {MARKUP}")
    (root / "io/failed/r4.txt").write_text("what a good run printed")
    wanted = {
        "summary": {"method": "summary", "experiment": "io"},
        "map": {
            "method": "variability_map",
            "experiment": "io",
            "statistic": "mean",
            "model": "shepard",
        },
        "changes": {"method": "changes", "experiment": "nightly"},
        "days": {"method": "bad_days", "experiment": "nightly", "time_zone": "Asia/Tokyo"},
    }
    analyses = {name: save(root / name, tables, **each) for name, each in wanted.items()}
    write_report(root / "report.html", "s", {name: root / name for name in tables}, analyses, "")
    return root


@pytest.fixture(scope="module")
def shared_page(browser, folder):
    return opened(browser, folder / "report.html", timezone_id="America/Denver")


@pytest.fixture
def page(shared_page):
    visit(shared_page, "explore?")
    yield shared_page
    assert not shared_page.complaints
    assert not [url for url in shared_page.requested[1:] if not url.startswith(("data:", "blob:"))]


@pytest.fixture(scope="module")
def summary(folder):
    return read_csv(folder / "summary/summary.csv")


def control(page, label, panel="compare"):
    return page.locator(f"#explore-{panel}").get_by_label(label, exact=True)


def marks(page):
    """The overview's trace for each colour."""
    return [trace for trace in traces(page, "overview") if trace.get("hoverinfo") == "text"]


def click(page, chart, trace, point):
    mark = page.locator(f".{chart} .scatterlayer .trace:has(.point)").nth(trace).locator(".point")
    mark.nth(point).evaluate("mark => mark.scrollIntoView({block: 'center', behavior: 'instant'})")
    page.mouse.move(0, 0)
    expect(page.locator(f".{chart} .hovertext")).to_have_count(0)
    mark.nth(point).hover(force=True)
    expect(page.locator(f".{chart} .hovertext")).to_be_visible()
    hover = page.locator(f".{chart} .hovertext").text_content()
    mark.nth(point).click(force=True)
    return hover


@pytest.mark.parametrize(
    ("metric", "statistic", "size"),
    [
        ("rate", "mean", MIB),
        ("rate", "cv", 0.01),
        ("rate", "long_run", MIB),
        ("seconds", "q0.75", 1),
    ],
)
def test_marks_bars_and_the_saved_file_equal_summary_csv(page, summary, metric, statistic, size):
    choices = {"Metric": metric, "Statistic": statistic, "Axis": "threads", "Colour": "<b>"}
    for label, value in choices.items():
        control(page, label).select_option(value)
    control(page, "size").select_option(label="4 KiB")
    rows = summary[(summary["metric"] == metric) & (summary["size"] == 4096)]
    for trace, (_, own) in zip(marks(page), rows.groupby("<b>", sort=False), strict=True):
        assert trace["y"] == pytest.approx(list(own[statistic] / size), rel=1e-12)
        above = (own[f"{statistic}_upper"] - own[statistic]).fillna(0) / size
        below = (own[statistic] - own[f"{statistic}_lower"]).fillna(0) / size
        assert trace["error_y"]["array"] == pytest.approx(list(above))
        assert trace["error_y"]["arrayminus"] == pytest.approx(list(below))
    assert "Held: size = 4 KiB." in page.inner_text(".overview figcaption")
    file = read_csv(saved(page.locator(".overview"), "CSV"))
    columns = [*FACTORS, statistic, f"{statistic}_lower", f"{statistic}_upper", "runs", "tries"]
    expected = rows[columns].reset_index(drop=True)
    pd.testing.assert_frame_equal(file[columns], expected, check_exact=True, check_dtype=False)
    assert set(file["data"]) == {"synthetic"}


def test_no_factor_is_pooled_and_levels_can_be_filtered(page, summary):
    visit(page, "explore?statistic=mean&axis=threads&colour=")
    assert len(marks(page)[0]["y"]) == 4
    for factor in ("size", "<b>"):
        control(page, factor).select_option("all")
    means = summary[summary["metric"] == "rate"]
    assert sorted(marks(page)[0]["y"]) == pytest.approx(sorted(means["mean"] / MIB))
    assert "also differ in size and <b>" in page.inner_text(".overview figcaption")
    control(page, "size").select_option("several")
    control(page, "1 MiB").uncheck()
    assert sorted(marks(page)[0]["y"]) == pytest.approx(
        sorted(means.query("size != @MIB")["mean"] / MIB)
    )
    assert "Only some levels of size" in page.inner_text(".overview figcaption")


def test_a_click_leads_to_a_configuration_and_then_to_a_run(page, summary):
    view = {"statistic": "mean", "axis": "threads", "colour": "", "runs": "no"}
    visit(page, "explore?" + urlencode(view | {"at.size": 4096, "at.<b>": MARKUP}))
    assert MARKUP.split()[1] in click(page, "overview", 0, 0)
    expect(page.locator(".configuration h4")).to_contain_text(
        f"threads = 1, size = 4 KiB, <b> = {MARKUP}"
    )
    about, row = facts(page.locator(".configuration dl").first), summary.iloc[0]
    assert (about["finished runs"], about["failed"]) == ("7", "12.5%")
    assert about["maximum"] == shown(row["max"], "B/s")
    assert about["mean"].startswith(shown(row["mean"], "B/s"))
    runs = grid().frame.query("run.str.fullmatch('r[0-7]') and status == 'ok'")
    in_time = traces(page, "runs")[0]
    assert in_time["y"] == pytest.approx(list(runs["rate"] / MIB))
    assert list(pd.to_datetime(in_time["x"], utc=True)) == list(runs["started"])
    assert traces(page, "distribution")[0]["y"] == np.histogram(runs["rate"], 6)[0].tolist()

    click(page, "runs", 0, 2)
    expect(page.locator(".run")).to_contain_text("finished")
    about, run = facts(page.locator(".run")), runs.iloc[2]
    assert (about["node"], about["started"]) == (run["host"], f"{run['started']:%F %T} UTC")
    assert about["cpu_wait"] == shown(int(run["run"][1:]) / 1000, "s")
    assert not page.locator(".run pre").count()
    click(page, "runs", -1, 0)
    expect(page.locator(".run pre")).to_contain_text(f"disk full {MARKUP}")
    assert facts(page.locator(".run"))["reason"] == "exit status 3"


def test_a_good_runs_output_is_not_in_the_file(folder):
    content = everything_in(folder / "report.html")
    assert content.count(b"disk full") == 2
    assert b"what a good run printed" not in content and b"/a/private/path" not in content


def test_the_keyboard_reaches_a_configuration_and_a_run(page):
    control(page, "Statistic").focus()
    page.keyboard.press("ArrowUp")
    expect(page.locator(".overview .title")).to_contain_text("Standard deviation of rate")
    for label in ("Configuration", "Run"):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.ariaLabel") == label:
                break
        page.keyboard.press("ArrowDown")
        page.keyboard.press("ArrowDown")
        expect(control(page, label)).to_be_focused()
    expect(page.locator(".run h5").first).to_contain_text("Run 2")


def test_users_text_stays_text_in_charts_and_saved_files(page):
    visit(page, "explore?" + urlencode({"axis": "threads", "colour": "<b>"}))
    assert MARKUP in page.locator(".overview .legendtext").all_text_contents()
    picture = ElementTree.parse(saved(page.locator(".overview"), "SVG")).getroot()
    texts = ["".join(each.itertext()) for each in picture.findall(".//{*}text")]
    assert MARKUP in texts and any("Held: size" in t and "synthetic" in t for t in texts)
    assert not picture.findall(".//{*}a") and not picture.findall(".//{*}script")
    control(page, "Axis").select_option("<b>")
    assert MARKUP in page.locator(".overview .xtick").all_text_contents()
    assert not page.locator("#explore a, #explore script").count()
    with saved(page.locator(".overview"), "CSV").open(newline="") as stream:
        assert {row["<b>"] for row in csv.DictReader(stream)} == {MARKUP, f"'{FORMULA}"}


def test_the_history_marks_changes_commits_and_bad_days_and_zooms(page, folder):
    history = read_csv(folder / "changes/history.csv").query("app == 'c'")
    drawn = {trace.get("name"): trace for trace in traces(page, "points")}
    assert drawn[None]["y"] == list(history["value"]) and drawn["level"]["y"] == list(
        history["level"]
    )
    assert drawn["change for the worse"]["x"] == ["2024-01-31 12:00:00.000"]
    assert [x[:10] for x in drawn["new commit"]["x"]] == [
        f"{t:%F}" for t in history["started"][10::10]
    ]
    assert "between commits c2 and c3" in page.inner_text(".changes")
    assert list(map(str, read_csv(folder / "days/bad_days.csv")["day"])) == ["2024-02-15"]
    shapes = page.locator(".points .plot").evaluate("plot => plot.layout.shapes")
    days = [(each["x0"][:16], each["x1"][:16]) for each in shapes if each["type"] == "rect"]
    assert days == [("2024-02-14 15:00", "2024-02-15 15:00")]

    dots = page.locator(".points .scatterlayer .trace").first.locator(".point")
    page.locator(".points .plot").scroll_into_view_if_needed()
    start, end = (dots.nth(day).bounding_box() for day in (10, 20))
    page.mouse.move(start["x"] - 2, start["y"] - 60)
    page.mouse.down()
    page.mouse.move(end["x"] + end["width"] + 2, start["y"] - 60, steps=3)
    page.mouse.up()
    expect(dots).to_have_count(11)
    control(page, "From", "history").press("ArrowRight")
    assert list(read_csv(saved(page.locator(".points"), "CSV"))["value"]) == list(
        history["value"][11:21]
    )
    page.get_by_role("button", name="Show all").click()
    expect(dots).to_have_count(DAYS)


@pytest.mark.parametrize(("threads", "outside"), [(3, False), (4, False), (16, True)])
def test_the_sliders_give_what_the_model_predicts(page, folder, threads, outside):
    view = {"model.axis": "threads", "model.at.threads": 1, "model.at.size": MIB}
    visit(page, "explore-model?" + urlencode(view | {"model.at.<b>": MARKUP}))
    slider = control(page, "threads", "model")
    while float(slider.get_attribute("aria-valuetext")) < threads:
        slider.press("ArrowRight")
    point = {"threads": [threads], "size": [MIB], "<b>": [MARKUP]}
    answer = Result.load(folder / "map").predict(point).iloc[0]
    assert page.inner_text(".answer b") == shown(answer["prediction"], "B/s")
    assert ("Extrapolated" in page.inner_text(".answer")) == outside
    assert ("Measured here" in page.inner_text(".answer")) == (threads == 4)
    file = read_csv(saved(page.locator(".predictions"), "CSV")).set_index("threads")
    for name in ("prediction", "lower", "upper"):
        assert file[name][threads] == pytest.approx(answer[name], rel=1e-9)
    assert list(file["extrapolated"]) == list(file.index > 8)


def test_a_table_is_sorted_and_filtered_over_all_its_rows(page, summary):
    table = page.locator("[data-table]", has_text="The rate in each configuration")
    rows, lines = summary[summary["metric"] == "rate"], table.locator("tbody tr")
    assert lines.count() == 30 < len(rows)
    for _ in range(2):
        table.get_by_role("button", name="median").click()
    assert shown(rows["median"].max(), "B/s") in lines.first.inner_text()
    table.get_by_role("button", name="Filter").click()
    typed = {"threads": "2 to 8", "size": "4MiB", "mean": "> 0.1 gib/s", "cv": "<=6%"}
    for name, text in typed.items():
        table.get_by_label(f"Filter {name}").fill(text)
    kept = rows.query("threads >= 2 and size == 4 * @MIB and mean > 102.4 * @MIB and cv <= 0.06")
    assert 1 < len(kept) == lines.count()
    assert list(read_csv(saved(table, "CSV"))["median"]) == sorted(kept["median"], reverse=True)
    table.get_by_label("Filter mean").fill("> 100")
    assert "For mean, type a number as in >" in table.get_by_role("status").inner_text()
    table.get_by_role("button", name="Filter").click()
    table.get_by_role("button", name="Show more").click()
    assert lines.count() == len(rows)


def test_the_address_holds_the_view_beside_plain_anchors(page, browser, folder):
    control(page, "Statistic").select_option("median")
    control(page, "Configuration").select_option(index=2)
    page.locator("[data-table] th button").first.click()
    page.wait_for_url("**table-1.up=0*")
    view = page.url.partition("?")[2]
    page.evaluate("location.hash = 'analysis-1'")
    page.wait_for_url(lambda url: url.endswith(f"#analysis-1?{view}"))
    expect(page.locator("#analysis-1 h3")).to_be_in_viewport()
    with opened(browser, folder / "report.html", f"#analysis-1?{view}") as sent:
        expect(sent.locator("#analysis-1 h3")).to_be_in_viewport()
        assert traces(sent, "overview") == traces(page, "overview")
        assert sent.inner_text(".configuration h4") == page.inner_text(".configuration h4")
        expect(sent.locator("[data-table] th").first).to_have_attribute("aria-sort", "ascending")


def test_an_address_that_does_not_fit_gives_the_usual_view(page):
    usual = traces(page, "overview")
    names = "data metric statistic axis at.size configuration run model history.to table-1.up"
    visit(page, "%zz?" + urlencode(dict.fromkeys(names.split(), "999")))
    assert traces(page, "overview") == usual


def test_an_experiment_without_a_summary_gets_the_same_statistics(page):
    control(page, "Experiment").select_option("nightly")
    assert marks(page)[0]["y"] == pytest.approx(list(nights().frame.groupby("app")["wall"].mean()))


def test_the_policy_refuses_other_scripts_and_requests(page):
    refused = page.evaluate(
        """async () => {
            const script = document.createElement("script");
            document.head.append(Object.assign(script, {text: "ran = 1"}));
            return [window.ran, await fetch("data:,").then(() => "fetched", () => "refused")];
        }"""
    )
    assert refused == [None, "refused"]
    page.complaints.clear()


def test_without_scripts_and_on_paper_nothing_is_broken(page, browser, folder):
    with opened(browser, folder / "report.html", java_script_enabled=False) as plain:
        assert not plain.locator("button, select, input, .scripted:visible").count()
        assert "needs the page's script" in plain.inner_text("#explore")
        cells = "[data-table] tbody td"
        assert plain.locator(cells).all_text_contents() == page.locator(cells).all_text_contents()
    page.emulate_media(media="print")
    assert not page.locator("#explore:visible, .tools button:visible").count()
    assert page.locator("[data-table] th button:visible").count() > 10
    page.emulate_media(media="screen")


@pytest.mark.parametrize(("scheme", "width"), [("dark", 320), ("light", 1280)])
def test_it_fits_the_screen_and_axe_finds_nothing_serious(page, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 720})
    visit(page, "explore?configuration=0&run=0&at.threads=1&at.threads=2&table-1.filter.0=1")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    plot = page.locator(".overview .main-svg").first
    expect(plot).to_have_css(
        "background-color", page.evaluate("getComputedStyle(document.body).backgroundColor")
    )
    assert plot.bounding_box()["width"] == pytest.approx(
        page.locator("#explore").bounding_box()["width"], abs=2
    )
    assert not serious_faults(page)
