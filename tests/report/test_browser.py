"""The HTML report in Chromium. Every test also fails on a console error or a network request."""

import pytest
from playwright.sync_api import expect

import isatool

pytestmark = pytest.mark.slow


def cell(page, side, line):
    return page.locator(f'.cell[data-side="{side}"][data-line="{line}"]')


def test_the_first_screen_has_the_verdict_the_findings_and_marked_figures(open_page, report, matmul_run):
    page = open_page(report)
    expect(page.locator("h1")).to_be_in_viewport()
    expect(page.locator(".findings .jump").first).to_have_text(matmul_run.findings[0].title)
    expect(page.locator(".findings li").nth(1)).to_be_in_viewport()
    assert page.locator(".figures tr").count() - 1 == page.locator(".figures .origin").count()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_hot_loop_comes_first_and_the_rest_unfolds(open_page, report, matmul_run):
    page = open_page(report)
    first_hot, first = matmul_run.right.estimated.hot_loop.first_line, matmul_run.right.lines[0]
    expect(cell(page, "right", first_hot)).to_have_count(1)
    expect(cell(page, "right", first)).to_be_hidden()
    page.locator(".fold").first.click()
    expect(cell(page, "right", first)).to_have_count(1)


def test_a_finding_jumps_to_its_lines(open_page, report, matmul_run):
    page = open_page(report)
    finding = matmul_run.findings[0]
    page.locator(".findings .jump").first.click()
    expect(cell(page, finding.side, finding.lines[0])).to_be_in_viewport()
    expect(cell(page, finding.side, finding.lines[0])).to_contain_class("lit")
    assert page.url.endswith(f"#R{finding.lines[0]}")


def test_a_link_opens_at_its_line_even_inside_a_fold(open_page, report, matmul_run):
    line = matmul_run.left.lines[-8]
    page = open_page(report, f"#L{line}")
    expect(cell(page, "left", line)).to_be_in_viewport()
    expect(cell(page, "left", line)).to_contain_class("cursor")


def test_a_register_and_a_token_light_their_writers_and_readers(open_page, report, wide_load):
    page = open_page(report, f"#R{wide_load.line}")
    load, use = cell(page, "right", wide_load.line), cell(page, "right", wide_load.first_use)
    load.locator(".register").first.click()
    expect(load.locator(".register.writer")).to_have_count(1)
    expect(use.locator(".register.reader")).to_have_count(1)
    expect(page.locator('.cell[data-side="left"] .reader')).to_have_count(0)
    load.locator(".scoreboard", has_text="$").click()
    expect(load.locator(".scoreboard.writer")).to_have_count(1)
    expect(use.locator(".scoreboard.reader")).to_have_count(1)
    expect(use.locator(".register.reader")).to_have_count(0)


def test_a_hover_explains_a_send_and_an_arrow_leads_to_its_use(open_page, report, wide_load):
    page = open_page(report, f"#R{wide_load.line}")
    cell(page, "right", wide_load.first_use).locator(".opcode").hover()
    expect(page.locator("#status")).not_to_contain_text("local memory")
    cell(page, "right", wide_load.line).locator(".opcode").hover()
    expect(page.locator("#status")).to_contain_text("local memory")
    arrow = page.locator(".arrow.cursor").first.bounding_box()
    for line, y in (
        (wide_load.line, arrow["y"] + 4),
        (wide_load.first_use, arrow["y"] + arrow["height"] - 4),
    ):
        box = cell(page, "right", line).bounding_box()
        assert box["y"] <= y <= box["y"] + box["height"]


def test_the_keyboard_reaches_everything(open_page, report, wide_load):
    page = open_page(report, f"#R{wide_load.line}")
    cursor = page.locator(".cell.cursor")
    page.keyboard.press("r")
    expect(cursor.locator(".writer")).to_have_count(1)
    page.keyboard.press("Escape")
    expect(page.locator(".writer")).to_have_count(0)
    page.keyboard.press("Enter")
    expect(cursor).to_have_attribute("data-line", str(wide_load.first_use))
    page.keyboard.press("m")
    expect(cursor).to_have_attribute("data-side", "left")
    expect(cursor.locator(".opcode")).to_have_text("mad")
    page.keyboard.press("/")
    page.keyboard.type("eot")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text("EOT")
    page.get_by_role("tab").first.focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#left-file-2")).to_be_visible()
    expect(page.locator("#left-file-1")).to_be_hidden()


def test_the_pictures_lead_to_the_listing(open_page, report):
    page = open_page(report)
    for picture in ("#timelines .send.local", "#registers .peak", "#flow .block.hot"):
        mark = page.locator(picture).last
        mark.click()
        expect(cell(page, "right", mark.get_attribute("data-goto")[2:])).to_be_in_viewport()
    assert page.locator("#timing .bar").count() >= 2


def test_the_theme_follows_the_system_and_the_switch(open_page, report):
    page = open_page(report)
    body = page.locator("body")
    expect(body).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(body).not_to_have_css("background-color", "rgb(255, 255, 255)")
    page.locator("#theme").click()
    expect(body).to_have_css("background-color", "rgb(255, 255, 255)")
    page.reload()
    expect(body).to_have_css("background-color", "rgb(255, 255, 255)")


def test_users_text_stays_text(open_page, hostile_run, tmp_path):
    (tmp_path / "report.html").write_text(isatool.render_report(hostile_run))
    page = open_page(tmp_path / "report.html")
    page.locator("#detail").select_option("0")
    expect(page.locator(".brand")).to_contain_text("</script><img src=x")
    expect(page.locator(".cell .comment").first).to_contain_text("</script><img src=x>")
    assert page.locator("img").count() == 0


def test_a_long_listing_paints_only_what_has_been_near_the_view(open_page, long_report):
    page = open_page(long_report, "#L1")
    page.keyboard.press("End")
    expect(cell(page, "left", 5000)).to_be_in_viewport()
    page.locator("#scroller").evaluate("scroller => scroller.scrollTop = scroller.scrollHeight / 2")
    expect(cell(page, "right", 2505)).to_be_in_viewport()
    assert page.locator(".row").count() < 400
