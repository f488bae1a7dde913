"""The dashboard and the questionnaire, in a real browser."""

import os
import shutil
from urllib.parse import quote

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.stacks import ADMIN_KEY, BASICS, PRODUCER_KEY, embedded_only, eventually, in_process
from warmstart.settings import Settings
from warmstart_console.generate import generate_ratings
from warmstart_console.stack.local_redis import LocalRedis

pytestmark = pytest.mark.asyncio(loop_scope="module")
expect.set_options(timeout=30_000)

MARKUP = '<img src="//127.0.0.1:9/x"><b>&amp;</b>'


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=chromium)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def site(browser, tmp_path_factory):
    """A stack with two versions, in which every title holds markup."""
    folder, ratings = tmp_path_factory.mktemp("site"), generate_ratings(150, 40, seed=0)
    with LocalRedis(folder / "redis") as redis:
        settings = Settings.load(data_dir=folder, redis=redis.url, kafka=None, **BASICS)
        async with in_process(settings) as stack:
            await stack.load(ratings)
            titles = [{"id": item, "title": f"{MARKUP} {item}"} for item in ratings.items]
            await stack.call("PUT", "items", titles)
            for method in "popu", "adl":
                await stack.train(method, stages=(3, 2))
            yield stack


@pytest_asyncio.fixture(loop_scope="module")
async def page(browser):
    """It must log no error but those a test puts in `page.excused`, and stay on one origin."""
    page, errors, requests = await browser.new_page(locale="en-US"), [], []
    page.excused = []
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    await page.close()
    assert [error for error in errors if not any(part in error for part in page.excused)] == []
    assert len({url.split("/")[2] for url in requests}) == 1


async def visit(page, stack, tab, key=ADMIN_KEY):
    await page.goto(f"{stack.url}/#key={key}")
    await page.get_by_role("link", name=tab, exact=True).click()


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def cells(within, name):
    header = within.page.get_by_role("rowheader", name=name)
    return within.get_by_role("row").filter(has=header).get_by_role("cell")


async def press(page, keys):
    for key in keys.split():
        await page.keyboard.press(key)


async def test_the_questionnaire_is_taken_by_keyboard_on_a_phone(site, page):
    await page.set_viewport_size({"width": 360, "height": 640})
    await visit(page, site, "Try it")
    await page.get_by_role("radio", name="default").focus()
    await press(page, "ArrowUp Enter")
    await expect(page.get_by_role("heading", name="Stage 1 of 2")).to_be_focused()
    user = await page.locator("footer code").inner_text()
    first = await site.post("questionnaire", {"user": user})
    assert (first["method"], user[:6]) == ("popu", "trial-")
    await expect(page.locator("legend")).to_have_text([item["title"] for item in first["items"]])
    assert await page.evaluate("document.documentElement.scrollWidth") == 360

    await press(page, "Tab ArrowLeft Tab ArrowRight Tab Enter")
    await expect(page.get_by_role("heading", name="Stage 2 of 2")).to_be_focused()
    await page.reload()
    await page.get_by_role("radio", name="Not seen").first.focus()
    await press(page, "ArrowLeft ArrowLeft Enter")
    await expect(page.get_by_role("heading", name="Your recommendations")).to_be_focused()

    logged = [e for e in await site.events("ratings") if e.get("user") == user and "item" in e]
    assert [event["rating"] for event in logged] == [5, 0, None, 4, None]
    assert [event["item"] for event in logged[:3]] == [item["id"] for item in first["items"]]
    offered = (await site.post("recommendations", {"user": user, "explain": True}))["items"]
    reasons = [reason["title"] for item in offered for reason in item["because"]]
    await expect(page.locator("li h2")).to_have_text([item["title"] for item in offered])
    assert reasons
    await expect(page.locator("li .badge")).to_contain_text(reasons)

    await page.get_by_role("link", name="Questionnaires").click()
    await expect(cells(card(page, "popu"), "Finished")).to_have_text(["1", "100%"])
    await expect(cells(card(page, "popu"), "Answered")).to_have_text(["3", "60%"])

    await page.go_back()
    await page.get_by_role("button", name="Forget me").click()
    await expect(page.get_by_text(f"{user} and their ratings are forgotten.")).to_be_visible()
    assert (await site.post("questionnaire", {"user": user}))["stage"] == 1


@pytest.mark.parametrize("name", [f"shop/../{MARKUP}?#%", ".."])
async def test_an_experiment_shows_what_the_api_reports(site, page, name):
    route = f"experiments%2F{quote(name, safe='')}"
    policies = {"even": {"kind": "random"}, "keen": {"kind": "greedy"}}
    await site.call("PUT", route, {"arms": [MARKUP, "plain"], "policies": policies})
    pulls = [("even", "plain", 0)] * 300 + [("even", MARKUP, 1)] * 100 + [("keen", MARKUP, 1)] * 900
    events = [{"experiment": name, "policy": p, "arm": a, "reward": r} for p, a, r in pulls]
    await site.post("rewards", events)
    report = await site.call("GET", route)
    [pair] = report["comparisons"]

    await visit(page, site, name)
    await expect(page.get_by_role("heading", level=1)).to_have_text(name)
    await expect(card(page, "Verdict")).to_contain_text(report["verdict"])
    await expect(page.locator(".notice")).to_have_text(report["warnings"])
    interval = cells(card(page, "Comparisons"), "keen − even").last
    await expect(interval).to_have_text(f"{pair['low']:+.3f} to {pair['high']:+.3f}")
    totals = cells(card(page, "Policies by arm"), MARKUP)
    await expect(totals).to_have_text(["100 100", "900 900", "1.000"])
    for chart, values in ("Traffic", ("1,000", "300")), ("Reward", ("1.000", "0.000")):
        legend = card(page, f"{chart} by arm").locator(".u-series")
        await expect(legend).to_contain_text([f"{MARKUP}{values[0]}", f"plain{values[1]}"])


async def test_a_search_among_many_arms_outlasts_a_refresh(site, page):
    design = {"arms": [f"arm {n}" for n in range(1000)], "policies": {"p": {"kind": "random"}}}
    await site.call("PUT", "experiments/wide", design)
    await visit(page, site, "wide")
    search = page.get_by_role("searchbox", name="Search 1,000 arms")
    await search.fill("arm 765")
    await site.post("rewards", {"experiment": "wide", "arm": "arm 765", "reward": 1})

    await expect(card(page, "Policies by arm").get_by_role("cell")).to_have_text(["1 1", "1.000"])
    await expect(card(page, "Traffic by arm")).to_contain_text("mean of the other 992")
    await expect(search).to_be_focused()


async def test_a_version_is_inspected_rolled_back_and_released(site, page):
    newest, _ = (await site.call("GET", "models"))["versions"]
    await visit(page, site, "Models")
    for method, score in [*newest["scores"].items(), ("no questions", newest["no_questions"])]:
        figures = [f"{score['rmse']:.3f}", f"{score['ndcg']:.3f}"]
        await expect(cells(card(page, "Scores of v2"), method)).to_contain_text(figures)
    await page.get_by_role("link", name="v2").click()
    trees, dialog = card(page, "ADL trees of v2"), page.get_by_role("dialog")
    await expect(trees).to_contain_text(MARKUP)
    await trees.get_by_text("Stage 2").click()

    for answer, live in ("Cancel", "v2"), ("Roll back", "v1"):
        await page.get_by_role("button", name="Roll back").click()
        await dialog.get_by_role("button", name=answer).click()
        await expect(dialog).to_be_hidden()
        assert (await site.call("GET", "models"))["live"] == live
    await page.get_by_role("button", name="Release").click()
    await dialog.get_by_role("button", name="Release").click()
    await expect(card(page, "Versions")).not_to_contain_text("held")
    assert not (await site.call("GET", "models"))["held"]
    await expect(trees.locator("details[open] > summary", has_text="Stage 2")).to_be_visible()


async def test_a_dead_letter_shows_with_its_reason(site, page):
    await visit(page, site, "Health")
    await expect(page.get_by_role("status")).to_have_text("Healthy")
    await site.produce("ratings", MARKUP.encode())
    [letter] = await eventually(lambda: site.call("GET", "dead-letters"))

    await page.get_by_text(letter["reason"]).click()
    await expect(card(page, "Dead letters").locator("pre")).to_have_text(MARKUP)
    await expect(page.get_by_role("status")).to_have_text("New dead letters")
    await expect(cells(card(page, "Topics"), "dead-letters").first).to_have_text("1")


async def test_a_wrong_key_is_refused_and_the_producer_key_opens_one_page(site, page):
    page.excused += "401", "403"
    reply = await page.goto(f"{site.url}/#key=wröng-ключ")
    await expect(page.get_by_role("alert")).to_contain_text("neither the admin key nor")
    assert page.url == f"{site.url}/"
    assert "default-src 'none'" in reply.headers["content-security-policy"]
    assert reply.headers["x-content-type-options"] == "nosniff"

    await page.keyboard.type(f"{PRODUCER_KEY}\n")
    await page.get_by_role("button", name="Start").click()
    await expect(page.get_by_text("which takes the admin key")).to_be_visible()
    await expect(page.get_by_role("link")).to_have_text(["Try it"])
    await page.get_by_role("button", name="Sign out").click()
    await expect(page.get_by_label("Key")).to_be_visible()
    assert await page.evaluate("sessionStorage.length") == 0


async def test_every_scale_gets_a_few_steps_that_span_it(site, page):
    await page.goto(site.url)
    offered = "async scales => scales.map((await import('/static/trial/scale.js')).steps)"
    assert await page.evaluate(offered, [[1, 5], [0.5, 2], [-10, 10], [0, 100]]) == [
        [1, 2, 3, 4, 5],
        [0.5, 1, 1.5, 2],
        [-10, -5, 0, 5, 10],
        [0, 25, 50, 75, 100],
    ]


@embedded_only
async def test_an_empty_stack_says_what_to_do_and_an_absent_one_raises_the_alarm(settings, page):
    page.excused += ["net::ERR_"]
    async with in_process(settings) as stack:
        for tab, advice in [
            ("Experiments", "curl -X PUT"),
            ("Questionnaires", "warmstart replay"),
            ("Models", "warmstart train"),
        ]:
            await visit(page, stack, tab)
            await expect(page.locator(".empty pre")).to_contain_text(advice)
    await expect(page.get_by_role("status")).to_have_text("Not answering")
    await expect(page.get_by_role("alert")).to_contain_text("out of date")
