"""The report in a real browser, for a cohort whose every name is awkward."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.cohorts import SETS, cohort, npgene_command, read_tsv, write_project

GENES = {"g0": "<img src=x onerror=alert(1)>", "g1": "=cmd|' /C x'!A0", "g2": "$\\frac{a$ & {b}"}
SET = "</td><script>alert(2)</script> a/b " + "very long name " * 8 + "end"
PROTECTED, CONTRAST = "<b>Tumour</b> $1$", '../it\'s "a" {b} $(touch x)/c'
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's here")
    X, y = cohort(genes=1200)
    sets = {SET: [GENES.get(gene, gene) for gene in SETS["signal"]], "noise": SETS["noise"]}
    write_project(
        folder,
        X.rename(columns=GENES),
        y.replace("Tumour", PROTECTED),
        sets,
        expression="my [counts] $x.tsv",
        contrasts={CONTRAST: {"column": "tissue", "protected": PROTECTED}},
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


def column(page, table, number):
    return page.locator(
        f"#{table} tbody tr:not([hidden]) td:nth-child({number})"
    ).all_text_contents()


def test_names_stay_text_in_tables(results):
    assert set(read_tsv(results / "genes.tsv")["feature"][:2]) == {GENES["g0"], "'" + GENES["g1"]}
    certified = read_tsv(results / "certified.tsv")
    assert SET in certified["feature"].tolist()
    assert all((results / name).is_file() for name in certified["classifier"])


def test_it_opens_with_the_finding_and_names_stay_text(page):
    finding = page.locator("#finding").text_content()
    for text in (f"{PROTECTED} is the protected class", GENES["g0"], SET, "What is guaranteed"):
        assert text in finding
    assert page.locator("script").count() == 1
    assert (
        page.evaluate("[...document.images].map(image => image.naturalWidth > 300)") == [True] * 8
    )
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert "40 Normal samples in 11 stratified" in " ".join(page.inner_text("#methods").split())


def test_tables_are_cut_short_and_can_be_sorted_and_searched(page):
    assert column(page, "genes", 3) == [str(rank) for rank in range(1, 1001)]
    for _ in range(2):
        page.locator("#genes th", has_text="rank").click()
    assert column(page, "genes", 3) == [str(rank) for rank in range(1000, 0, -1)]
    page.fill("#genes input", "<IMG")
    assert column(page, "genes", 1) == [GENES["g0"]]
