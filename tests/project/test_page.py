"""The review page, as a reviewer uses it in a real browser."""

import shutil
from contextlib import ExitStack

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from support.review import UNLABELLED, labels, of_class
from support.server import TOKEN, serving

from straynode.project import database
from straynode.project.server import refitter

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium"),
]
MARKUP = "<img src=x onerror=alert(1)><b>bold</b> & more"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, project, monkeypatch):
    """Opens a tab. No tab may have a script's error, a refused resource or a foreign request."""
    monkeypatch.setattr(refitter, "LOOK_SECONDS", 600)
    faults = []
    with ExitStack() as stack:
        address = str(stack.enter_context(serving(project)).base_url)
        context = stack.enter_context(browser.new_context(viewport={"width": 1280, "height": 660}))
        context.on("weberror", lambda failure: faults.append(failure.error))
        context.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        context.on("request", lambda sent: address in sent.url or faults.append(sent.url))

        def visit(ending=f"#token={TOKEN}"):
            page = context.new_page()
            page.goto(address + ending)
            return settled(page)

        yield visit
    assert faults == []


def settled(page):
    page.wait_for_selector("body:not(.busy) main > *:not(:has(.waiting))")
    return page


def press(page, *keys):
    """Words are typed into the dialog that a key has opened."""
    for key in keys:
        (page.keyboard.press if len(key) == 1 or key[0].isupper() else page.keyboard.type)(key)
    return settled(page)


def go(page, screen):
    page.locator("header").get_by_role("link", name=screen).click()
    expect(page.locator("header [aria-current=true]")).to_have_text(screen)
    return settled(page)


def shown(page):
    return page.locator("h1").inner_text()


def test_the_token_is_asked_for_and_stays_out_of_the_address(visit):
    page = visit("")
    press(page, "wrong", "Enter")
    expect(page.get_by_text("did not accept the token")).to_be_visible()
    press(page, TOKEN, "Enter")
    expect(page.locator(".text")).to_be_visible()
    page = visit()
    assert TOKEN not in page.url
    page.reload()
    expect(page.locator(".text")).to_be_visible()


def test_each_key_gives_its_verdict_and_undo_brings_the_node_back(visit, project):
    page, wanted = visit(), {}
    last = project.classes()["class"].iloc[-1]
    for keys, label in [
        (["Enter"], page.locator(".suggestion bdi").first.inner_text()),
        (["c", last[1:].lower(), "Enter"], last),
        (["n", "lost parcels", "Enter"], "lost parcels"),
        (["r"], "lost parcels"),
        (["o"], "(other)"),
    ]:
        wanted[shown(page)] = (label, "reviewer")
        press(page, *keys)
    assert len(wanted) == 5
    assert wanted.items() <= labels(project).items()
    node = shown(page)
    assert shown(press(page, "c", "Escape")) == node
    assert shown(press(page, "s")) != node
    assert project.progress().skipped == 1
    assert shown(press(page, "u")) == node
    assert project.progress().skipped == 0


def test_a_name_that_is_nearly_an_old_one_is_pointed_out(visit, project):
    page = press(visit(), "n", "lost parcels", "Enter")
    for key, label in {"Enter": "lost parcels", "n": "lost-parcel"}.items():
        node = shown(page)
        page.keyboard.press("n")
        page.keyboard.type("lost-parcel\n")
        expect(page.get_by_role("dialog")).to_contain_text("is much like lost parcels")
        press(page, key)
        assert labels(project)[node][0] == label


def test_two_tabs_hold_two_nodes_and_each_undoes_its_own_work(visit, project):
    one, two = visit(), visit()
    first, second = shown(one), shown(two)
    assert first != second
    press(one, "o")
    press(two, "o")
    press(one, "u")
    assert (first in labels(project), second in labels(project)) == (False, True)


def test_a_verdict_that_cannot_be_saved_says_so_and_keeps_its_node(visit, project, monkeypatch):
    node = shown(page := visit())
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.01)
    with database.writing(project.folder.database):
        assert shown(press(page, "o")) == node
    expect(page.locator("#notice")).to_contain_text("Not saved")


def test_a_group_takes_one_verdict_but_for_a_member_set_apart(visit, project):
    members = project.members(project.groups()["group"][0])["id"].tolist()
    page = go(visit(), "Groups")
    assert page.locator(".members a.id").all_inner_texts() == members[:50]
    page.get_by_role("button", name="Label singly").first.click()
    press(page, "(other)", "Enter")
    expect(page.locator(".answers")).to_contain_text(f"{len(members) - 1} members")
    press(page, "n", "strays", "Enter")
    given = [labels(project)[id_][0] for id_ in members]
    assert given == ["(other)", *["strays"] * (len(members) - 1)]


def test_classes_are_renamed_and_merged_and_the_history_undoes_it(visit, project):
    first, second, *rest = project.classes()["class"]
    page = go(visit(), "Classes")
    page.get_by_role("row", name=first).get_by_role("button", name="Rename").click()
    press(page, "zebras", "Enter")
    page.get_by_role("row", name=second).get_by_role("button", name="Merge").click()
    press(page, "zeb", "Enter")
    assert set(project.classes()["class"]) == {"zebras", *rest}
    go(page, "Progress").get_by_role("row", name="merged").get_by_role("button").click()
    expect(page.get_by_role("row", name="merged")).to_contain_text("undone")
    assert set(project.classes()["class"]) == {"zebras", second, *rest}


def test_an_audit_shows_its_intervals_and_a_doubtful_label_can_be_kept(visit, project):
    page = go(visit(), "Audit")
    press(press(page, "o"), "o")
    expect(page.get_by_role("row", name="Of no class")).to_contain_text("15.8% to 100.0%2 of 2")
    texts = [project.node(id_)["text"] for id_ in of_class("chess")[:3]]
    project.add(pd.DataFrame({"id": ["odd"], "text": " ".join(texts), "label": "astronomy"}))
    assert shown(go(page, "Doubtful labels")) == "odd"
    expect(press(page, "k").get_by_text("No label looks wrong")).to_be_visible()
    assert labels(project)["odd"] == ("astronomy", "reviewer")


def test_markup_stays_text_and_long_words_leave_the_answers_in_view(visit, project):
    text, name = f"{MARKUP} {'x' * 400} " + "word " * 3000, f"{MARKUP} {'y' * 140}"
    project.add([{"id": MARKUP, "text": text}], [(MARKUP, UNLABELLED[0])])
    project.label({MARKUP: name, UNLABELLED[0]: name})
    page = press(visit(), "/", "xxxx")
    expect(page.locator("a.id")).to_have_text([MARKUP])
    page.locator("a.id").click()
    expect(page.locator(".text")).to_have_text(project.node(MARKUP)["text"])
    expect(page.get_by_role("button", name="Keep")).to_be_in_viewport(ratio=1)
    for screen in (None, "Classes", "Progress"):
        main = (go(page, screen) if screen else page).locator("main")
        expect(main).to_contain_text("<img src=x")
        assert main.locator("img").count() == 0
        assert main.evaluate("main => main.scrollWidth <= main.clientWidth")


def test_the_export_is_downloaded(visit, project):
    node = shown(page := visit())
    press(page, "o").get_by_role("button", name="Export").click()
    with page.expect_download(timeout=120_000) as download:
        page.get_by_role("button", name="CSV").click()
    assert download.value.suggested_filename == "my review.csv"
    table = pd.read_csv(download.value.path(), dtype=str).set_index("id")
    assert table.loc[node, ["label", "origin"]].tolist() == ["(other)", "reviewer"]


def test_a_text_in_html_is_shown_as_words_and_then_as_written(visit, project):
    text = "<html><body><p>pawn <b>zugzwang</b></p></body></html>"
    project.add([{"id": "mail", "text": text}])
    page = press(visit(), "/", "zugzwang")
    expect(page.locator(".excerpt")).to_have_text(["pawn zugzwang"])
    page.locator("a.id").click()
    expect(page.locator(".text")).to_have_text(f"pawn zugzwangAs written{text}")
