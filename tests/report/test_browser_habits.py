"""Copy, Back, reload and Find in the report, with a real mouse and keyboard."""

import re
from html import escape
from pathlib import Path

import pytest
from playwright.sync_api import expect

import isatool
from isatool.isa.read import read_programs

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def listings(matmul_run):
    """Each side's instructions, by line."""
    texts = {
        name: Path(matmul_run.folder, side.files.listing).read_text()
        for name, side in matmul_run.sides.items()
    }
    return {
        name: {each.line: each for each in read_programs(text)[0].instructions}
        for name, text in texts.items()
    }


def cell(page, side, line):
    return page.locator(f'.cell[data-side="{side}"][data-line="{line}"]')


def texts_between(instructions, first, last):
    return [each.text for line, each in instructions.items() if first <= line <= last]


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()").splitlines()


def copy(page):
    page.evaluate("navigator.clipboard.writeText('')")
    page.keyboard.press("Control+c")
    return clipboard(page)


def numbers_in(lines):
    return [int(re.search(r" (\d+)F", line)[1]) for line in lines]


def settle(page):
    """Waits until neither the page nor the listings have scrolled for a few frames."""
    page.evaluate(
        """async () => {
          for (let still = 0, last; still < 5; ) {
            await new Promise(requestAnimationFrame);
            const now = `${scrollY} ${document.getElementById("scroller").scrollTop}`;
            [still, last] = [now === last ? still + 1 : 0, now];
          }
        }"""
    )


def lines_in_view(page, side):
    settle(page)
    return page.evaluate(
        """(side) => {
          const view = document.getElementById("scroller").getBoundingClientRect();
          const isInView = ({ top, bottom }) => top >= view.top - 1 && bottom <= view.bottom + 1;
          const cells = [...document.querySelectorAll(`.cell[data-side="${side}"]`)];
          return cells
            .filter((cell) => cell.checkVisibility() && isInView(cell.getBoundingClientRect()))
            .map((cell) => Number(cell.dataset.line));
        }""",
        side,
    )


def point_at(page, locator):
    box = locator.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)


def wheel(page, pixels):
    page.mouse.wheel(0, pixels)
    settle(page)


def find(page, text):
    page.keyboard.press("/")
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")


def cursor(page):
    return tuple(page.locator(".cell.cursor").evaluate("({dataset}) => [dataset.side, Number(dataset.line)]"))


@pytest.mark.parametrize(("side", "grip"), [("right", ".opcode"), ("left", ".number")])
def test_a_drag_copies_one_side_in_full(open_page, report, wide_load, listings, side, grip):
    page = open_page(report, f"#R{wide_load.line}")
    first = lines_in_view(page, side)[3]
    point_at(page, cell(page, side, first).locator(grip))
    page.mouse.down()
    wheel(page, 1500)
    last = lines_in_view(page, side)[-3]
    point_at(page, cell(page, side, last).locator(grip))
    page.mouse.up()
    assert copy(page) == texts_between(listings[side], first, last)


@pytest.mark.parametrize("edge", ["#status", ".heads"])
def test_a_drag_past_the_edge_scrolls_and_ends_at_the_last_line_in_view(open_page, long_report, edge):
    page = open_page(long_report, "#R2000")
    point_at(page, cell(page, "right", 2000).locator(".opcode"))
    page.mouse.down()
    box = page.locator(edge).bounding_box()
    page.mouse.move(900, box["y"] + box["height"] / 2, steps=5)
    start = page.evaluate("scroller.scrollTop")
    page.wait_for_function("start => Math.abs(scroller.scrollTop - start) > 600", arg=start, timeout=10_000)
    page.mouse.up()
    shown, copied = lines_in_view(page, "right"), numbers_in(copy(page))
    assert copied == list(range(copied[0], copied[-1] + 1))
    ends = (copied[0], copied[-1]) if edge == "#status" else (copied[-1], copied[0])
    assert ends == (2000, pytest.approx(shown[-1 if edge == "#status" else 0], abs=4))


def test_shift_selects_across_lines_that_were_never_painted(open_page, long_report):
    page = open_page(long_report, "#L100")
    cell(page, "left", 102).locator(".number").click()
    wheel(page, 40_000)
    last = lines_in_view(page, "left")[5]
    cell(page, "left", last).locator(".number").click(modifiers=["Shift"])
    assert cell(page, "left", 1000).count() == 0
    assert numbers_in(copy(page)) == list(range(102, last + 1))
    for key in ("Shift+ArrowDown", "Shift+ArrowDown"):
        page.keyboard.press(key)
    assert numbers_in(copy(page)) == list(range(102, last + 3))
    for key in ("Home", "ArrowDown", "ArrowDown", "Shift+ArrowUp"):
        page.keyboard.press(key)
    assert numbers_in(copy(page)) == [2, 3]
    page.keyboard.press("Control+a")
    assert numbers_in(copy(page)) == list(range(1, 5001))


def test_a_word_is_copied_as_it_is_and_a_line_in_full(open_page, report, wide_load, listings):
    page = open_page(report, f"#R{wide_load.line}")
    register = cell(page, "right", wide_load.line).locator(".register").first
    register.dblclick()
    assert copy(page) == [register.inner_text()]
    register.click(click_count=3)
    assert copy(page) == [listings["right"][wide_load.line].text]


def test_a_copy_of_the_whole_page_has_both_listings(open_page, long_report):
    page = open_page(long_report)
    page.keyboard.press("Control+a")
    copied = copy(page)
    assert numbers_in(line for line in copied if line.startswith("add(8)")) == [*range(1, 5001)] * 2
    assert "Findings" in copied[:50]
    assert page.locator("footer span").last.inner_text() in " ".join(copied[-10:])


def test_a_button_copies_the_hot_loop_and_a_link_leads_to_the_file(open_page, report, matmul_run, listings):
    page = open_page(report)
    page.get_by_role("button", name="Copy hot loop").last.click()
    loop = matmul_run.right.estimated.hot_loop
    assert clipboard(page) == texts_between(listings["right"], loop.first_line, loop.last_line)
    link = page.get_by_role("link", name="Listing file").last
    assert link.evaluate("link => link.href") == (report.absolute().parent / "listings/right.asm").as_uri()


@pytest.mark.parametrize("link", [".findings .jump", ".source a", "#flow .block.hot"])
def test_back_returns_from_a_jump_and_forward_repeats_it(open_page, report, link):
    page = open_page(report)
    for _ in range(2):
        target = page.locator(link).first
        target.evaluate("target => target.scrollIntoView({block: 'center'})")
        before = page.evaluate("scrollY"), lines_in_view(page, "left")
        target.click()
        after = page.evaluate("scrollY"), lines_in_view(page, "left")
        assert after[0] != before[0]
        for go, expected in ((page.go_back, before), (page.go_forward, after)):
            go()
            shown = lines_in_view(page, "left")
            assert (page.evaluate("scrollY"), shown) == expected


def test_back_returns_from_a_use_to_its_load(open_page, report, wide_load):
    page = open_page(report, f"#R{wide_load.line}")
    cell(page, "right", wide_load.line).locator(".use").click()
    assert cursor(page) == ("right", wide_load.first_use)
    page.go_back()
    expect(cell(page, "right", wide_load.line)).to_contain_class("cursor")


def test_a_reload_keeps_the_place_and_the_address_names_it(open_page, report, wide_load):
    page = open_page(report, f"#R{wide_load.line}")
    page.locator("#detail").select_option("0")
    page.locator("#unfold").click()
    point_at(page, page.locator("#scroller"))
    wheel(page, 2000)
    line = lines_in_view(page, "right")[4]
    cell(page, "right", line).locator(".register").first.click()
    assert page.url.endswith(f"#R{line}")
    wheel(page, 60)

    def seen():
        shown = lines_in_view(page, "right")
        texts = [page.locator(each).inner_text() for each in ("#unfold", ".cell.cursor")]
        return shown, texts, page.evaluate("scrollY"), page.locator(".cell.cursor .writer").count()

    before = seen()
    page.reload()
    assert seen() == before


def test_unfolding_and_a_change_of_detail_keep_the_place(open_page, report):
    page = open_page(report, "#listings")
    point_at(page, page.locator("#scroller"))
    wheel(page, 1500)
    before = lines_in_view(page, "left")
    for _ in range(2):
        page.locator("#unfold").click()
        assert lines_in_view(page, "left") == before
    page.locator("#detail").select_option("0")
    after = lines_in_view(page, "left")
    assert before[0] < after[len(after) // 2] < before[-1]


@pytest.mark.parametrize("line", [0, 99999])
def test_a_link_to_no_line_says_so(open_page, report, line):
    page = open_page(report, f"#R{line}")
    expect(page.locator("#status")).to_contain_text(f"line {line}")
    expect(page.locator("#status")).to_be_in_viewport()
    expect(page.locator(".cell.cursor")).to_have_count(0)


def test_find_takes_a_line_as_shown_as_saved_and_by_number(open_page, report, wide_load, listings):
    page = open_page(report, f"#R{wide_load.line}")
    for side, instructions in listings.items():
        saved = (report.parent / f"listings/{side}.asm").read_text().split("\n")
        for line in lines_in_view(page, side)[::4]:
            shown = cell(page, side, line).locator(".code").inner_text()
            pasted = "\n".join(saved[line - 1 : instructions[line].last_line])
            for text in (shown, shown.upper()[2:], saved[line - 1], pasted, f"[log] {pasted}", str(line)):
                page.locator("#find").fill(text)
                assert "lit" in cell(page, side, line).get_attribute("class").split(), text
    page.locator("#scroller").focus()
    find(page, str(wide_load.first_use))
    assert cursor(page) == ("right", wide_load.first_use)


def test_find_takes_a_line_of_sass_with_its_address_and_encoding(open_page, tmp_path):
    lines = [
        f"  /*00{n}0*/   FADD R{n}, R2, R{n} ;   /* 0x0000000{n}020{n}7221 */\n  /* 0x000fe40000000000 */"
        for n in range(3, 7)
    ]
    (tmp_path / "k.sass").write_text("\n".join(lines))
    isatool.diff(tmp_path / "k.sass", tmp_path / "k.sass", html=tmp_path / "k.html")
    page = open_page(tmp_path / "k.html")
    find(page, lines[1].split("\n")[0])
    expect(page.locator(".cell.lit .number")).to_have_text(["3", "3"])


def test_enter_steps_through_the_matches_of_both_sides(open_page, report, listings):
    page = open_page(report)
    matches = {(side, at) for side in listings for at, each in listings[side].items() if "cmp" in each.opcode}
    assert len(matches) > len({side for side, _ in matches}) == 2
    find(page, "cmp")
    visited = []
    for _ in matches:
        visited.append(cursor(page))
        page.keyboard.press("Enter")
    assert set(visited) == matches
    assert cursor(page) == visited[0]
    page.keyboard.press("Shift+Enter")
    assert cursor(page) == visited[-1]
    expect(page.locator("#found")).to_contain_text(f"{len(matches)} of {len(matches)}")
    page.reload()
    expect(cell(page, *visited[-1])).to_be_in_viewport()
    expect(cell(page, *visited[-1])).to_contain_class("lit")


def test_a_miss_is_told_on_the_screen(open_page, report):
    page = open_page(report)
    find(page, "mad(16) g999")
    expect(page.locator("#found.none")).to_be_in_viewport()
    expect(page.locator(".cell.lit")).to_have_count(0)


def test_the_browsers_own_search_reaches_a_line_that_was_not_painted(open_page, long_report):
    page = open_page(long_report, "#:~:text=4312")
    expect(cell(page, "left", 4312)).to_be_in_viewport()


def test_an_instruction_leads_to_its_source_and_the_mark_stays(open_page, report, matmul_run, listings):
    line = next(load.first_use for load in matmul_run.left.loads if load.space == "local")
    marked = f"#left-source-{listings['left'][line].source_line}"
    page = open_page(report, f"#L{line}")
    for go in (
        lambda: page.keyboard.press("s"),
        lambda: page.locator("#status a").click(),
        lambda: page.get_by_role("link", name="Sources").click(),
    ):
        cell(page, "left", line).locator(".number").click()
        point_at(page, cell(page, "left", lines_in_view(page, "left")[0]))
        go()
        expect(page.locator(marked)).to_be_in_viewport()
        expect(page.locator(marked)).to_contain_class("current")
        page.go_back()
        expect(cell(page, "left", line)).to_be_in_viewport()
    assert [page.locator(f"#{side}-file-1 .note").count() for side in ("left", "right")] == [0, 1]


@pytest.mark.parametrize(("width", "detail"), [(800, "2"), (800, "0"), (1280, "0")])
def test_nothing_is_cut_off(open_page, report, wide_load, width, detail):
    page = open_page(report)
    page.set_viewport_size({"width": width, "height": 800})
    page.locator("#detail").select_option(detail)
    page.goto(f"{page.url}#R{wide_load.line}")
    expect(cell(page, "right", wide_load.line)).to_be_in_viewport(ratio=1)
    cut = page.locator("html, .brand, #status, .cell, .code").evaluate_all(
        "nodes => nodes.filter((node) => node.scrollWidth > node.clientWidth).map((node) => node.className)"
    )
    assert cut == []
    expect(page.locator("#status > code")).to_be_in_viewport(ratio=1)


def test_the_counts_of_a_register_name_all_that_they_cover(open_page, report, wide_load, listings):
    page = open_page(report, f"#R{wide_load.line}")
    written = [register for register, _ in listings["right"][wide_load.line].writes]
    cell(page, "right", wide_load.line).locator(".register").first.click()
    writers = sum(
        any(register in written for register, _ in each.writes) for each in listings["right"].values()
    )
    expect(page.locator("#status")).to_contain_text(f"g{written[0]}-g{written[-1]}: written by {writers},")


def test_links_work_in_a_notebooks_sandboxed_frame(open_page, report, matmul_run, tmp_path):
    frame = f'<iframe sandbox="allow-scripts" width=1200 height=700 srcdoc="{escape(report.read_text())}">'
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{frame}</iframe>")
    page = open_page(tmp_path / "notebook.html").frame_locator("iframe")
    page.locator(".findings .jump").first.click()
    finding = matmul_run.findings[0]
    expect(cell(page, finding.side, finding.lines[0])).to_be_in_viewport()
    page.get_by_role("link", name="Sources").click()
    expect(page.locator("#sources h2")).to_be_in_viewport()


def test_amds_compilers_lead_to_the_source_and_to_an_included_line(open_page, tmp_path):
    files = {
        "root.h": "float root(float x) {\n  return sqrt(x) * (x < 3 ? 1 : 2);\n}\n",
        "k.cl": '#include "root.h"\nkernel void k(global float *x) {\n  x[get_local_id(0)] = root(*x);\n}\n',
        "k.comp": '#version 450\n#include "root.h"\nlayout(binding = 0) buffer X { float x[]; };\n'
        "layout(local_size_x = 64) in;\nvoid main() { x[gl_LocalInvocationID.x] = root(x[1]); }\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    run = isatool.compare(tmp_path / "k.cl", tmp_path / "k.comp", target="navi21", out=tmp_path / "run")
    for side, stored_at in (("left", 3), ("right", 5)):
        (program,) = read_programs(Path(run.folder, run.sides[side].files.listing).read_text())
        root, store = (
            next(each.line for each in program.instructions if word in each.text)
            for word in ("sqrt", "store")
        )
        page = open_page(Path(run.folder, "report.html"), f"#{side[0].upper()}{root}")
        expect(page.locator("#status")).to_contain_text("root.h:2: return sqrt(x) * (x < 3 ? 1 : 2);")
        page.locator(f"#{side}-source-{stored_at} a").click()
        cell(page, side, store).locator(".number").click()
        expect(page.locator(f"#{side}-source-{stored_at}")).to_contain_class("current")
