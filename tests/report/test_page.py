"""The report in a real browser, for a cohort whose every name is awkward."""

import base64
import os
import re
import shutil
from urllib.parse import unquote

import numpy as np
import pytest
from matplotlib.font_manager import fontManager
from playwright.sync_api import sync_playwright

from npgene.report import fonts
from tests.cohorts import SETS, cohort, npgene_command, read_tsv, write_project

GENES = {"g0": "<img src=x onerror=alert(1)>", "g1": "=cmd|' /C x'!A0", "g2": "$\\frac{a$ & {b}"}
SET = "</td><script>alert(2)</script> a/b " + "very long name " * 8 + "end"
PROTECTED, CONTRAST = "<b>腫瘍</b> $1$", '../it\'s "a" {b} $(touch x)/c'
COSTS = {"protected": 7, "other": 1}
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's here")
    X, y = cohort(genes=3000)
    X = X.astype(float).mask((np.arange(160)[:, None] < 12) & (X.columns == "g2999"))
    sets = {SET: [GENES.get(gene, gene) for gene in SETS["signal"]], "noise": SETS["noise"]}
    write_project(
        folder,
        X.rename(columns=GENES),
        y.replace("Tumour", PROTECTED),
        sets,
        expression="my [counts] $x.tsv",
        contrasts={
            CONTRAST: {
                "column": "tissue",
                "protected": PROTECTED,
                "costs": COSTS,
                "where": {"tissue": [PROTECTED, "Normal"]},
            }
        },
        alpha=[0.2, 0.1],
        holdout={"fraction": 0.5},
        outdir="my 'results'",
        top=3,
    )
    (folder / "counts.tsv").rename(folder / "my [counts] $x.tsv")
    npgene_command(folder, "run", "config.yaml")
    (page,) = folder.rglob("report.html")
    assert page.parents[1] == folder / "my 'results'" and not list(folder.rglob("x"))
    return page.parent


@pytest.fixture(scope="module")
def page(results):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page, events = browser.new_page(offline=True), []
        for event in ("dialog", "pageerror", "console", "requestfailed"):
            page.on(event, lambda what: events.append(what))
        page.goto((results / "report.html").as_uri())
        yield page
        browser.close()
    assert events == []


@pytest.fixture
def genes(page):
    yield page.locator("#genes .data")
    page.keyboard.press("Escape")
    page.locator("#genes").get_by_text("Reset").click()


def column(table, number):
    return table.locator(f"tbody td:nth-child({number})").all_text_contents()


def test_names_stay_text_in_tables(results):
    assert set(read_tsv(results / "genes.tsv")["feature"][:2]) == {GENES["g0"], "'" + GENES["g1"]}
    certified = read_tsv(results / "certified.tsv")
    assert SET in certified["feature"].tolist()
    assert all((results / name).is_file() for name in certified["classifier"].dropna())


def test_it_opens_with_the_recommended_rule_and_its_holdout_errors(page, results):
    rule, first = (
        read_tsv(results / "certified.tsv").iloc[0],
        page.locator("#finding p").first.inner_text(),
    )
    missed, flagged = (round(40 * rule[f"holdout_type{i}_error"]) for i in (1, 2))
    for text in (
        rule["rule"],
        f"missed {missed} of 40 {PROTECTED}",
        f"flagged {flagged} of 40 Normal",
    ):
        assert text in first
    assert page.locator("script").count() == 1
    assert page.evaluate("[...document.images].map(each => each.naturalWidth > 300)") == [True] * 11


def test_the_rule_to_use_stands_out_and_useless_ones_are_marked(page, results):
    table = read_tsv(results / "certified.tsv")
    assert page.locator("#certified .recommended").count() == table["recommended"].sum() == 2
    assert page.locator("#certified .useless").count() == (table["status"] != "ok").sum() > 0


def test_any_gene_is_found_with_its_own_sample_counts(genes, results):
    row = read_tsv(results / "genes.tsv").query("feature == 'g2999'").iloc[0]
    genes.get_by_placeholder("Search").fill("G2999")
    cells = genes.locator("tbody tr").first.locator("td").all_text_contents()
    assert cells[0] == "g2999" and cells[-3:-1] == [str(row["n_protected"]), str(row["n_other"])]
    assert row["n_protected"] + row["n_other"] < 80
    genes.get_by_placeholder("Search").fill("<IMG")
    assert column(genes, 1) == [GENES["g0"]] * 2


def test_filters_count_export_and_reset(page, genes, results):
    expected = read_tsv(results / "genes.tsv").query("alpha == 0.1 and q_value < 0.05")
    genes.locator("[name=alpha]").fill("0.1")
    genes.locator("[name=q_value]").fill("< 0.05")
    assert genes.locator("output").inner_text() == f"{len(expected)} of 6,000 rows"
    with page.expect_download() as download:
        genes.get_by_text("Export").click()
    assert read_tsv(download.value.path())["feature"].tolist() == expected["feature"].tolist()
    for _ in range(2):
        genes.get_by_role("button", name=re.compile("^rank( ▲)?$")).click()
    assert column(genes, 3) == [str(rank) for rank in expected["rank"][::-1]]
    genes.get_by_text("Reset").click()
    assert genes.locator("output").inner_text() == "6,000 of 6,000 rows"
    assert column(genes, 3) == [str(rank) for rank in range(1, 26)]


def test_a_click_shows_a_genes_values_cutoff_and_rank_interval(page, genes):
    genes.locator("tbody tr").first.click()
    dialog = page.locator("dialog")
    assert dialog.locator("circle").count() == 80 and "plausibly 1 to" in dialog.inner_text()
    assert f"{PROTECTED} when" in dialog.inner_text()
    page.keyboard.press("Escape")
    genes.locator("[name=rank]").fill("2500")
    genes.locator("tbody tr").first.click()
    assert dialog.locator("rect").count() == 2


def test_a_click_shows_a_sets_members(page):
    page.locator("#sets tbody tr").first.click()
    name, weight, direction = (
        page.locator("dialog tr", has_text=GENES["g0"]).locator("td").all_text_contents()
    )
    page.keyboard.press("Escape")
    assert (name, direction) == (GENES["g0"], "higher") and float(weight) < 0


def test_the_methods_are_this_runs(page, results):
    text, table = page.inner_text("#methods-text"), read_tsv(results / "certified.tsv")
    certified = table.query("alpha == 0.1")["rule"].count()
    assert certified < 6
    for part in (
        f"whose tissue is {PROTECTED} or Normal",
        "7 and 1",
        "(from sets,",
        f"{certified} rules at α = 0.1",
    ):
        assert part in text


def test_every_heading_says_what_it_means_and_every_figure_can_be_saved(page):
    assert (
        page.locator("thead th").count() > 40 and page.locator("thead th:not([title])").count() == 0
    )
    with page.expect_download() as download:
        page.locator("figure a", has_text="PDF").first.click()
    assert download.value.path().read_bytes().startswith(b"%PDF")


def test_letters_that_no_font_here_has_are_left_to_the_browser(page, results):
    source = page.locator("#panel img").last.get_attribute("src")
    drawn_here = any(font.name.startswith(fonts._WIDE) for font in fontManager.ttflist)
    assert drawn_here or "腫瘍" in base64.b64decode(source.partition(",")[2]).decode()


@pytest.mark.parametrize(("media", "width"), [("screen", 390), ("print", 700), ("screen", 1280)])
def test_nothing_is_cut_off(page, media, width):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 900})
    right = "each => each.getBoundingClientRect().right > innerWidth"
    beyond = f"[...document.querySelectorAll('table, img, p')].filter({right})"
    assert page.evaluate(beyond + ".map(each => each.outerHTML.slice(0, 80))") == []


def test_the_index_and_the_report_link_to_each_other(page):
    address = page.url
    page.get_by_text("All contrasts").click()
    assert "On the holdout it missed" in page.inner_text("body")
    page.locator("h2 a").click()
    assert unquote(page.url) == unquote(address)
