import os
import stat
from pathlib import Path

import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neuroevo
from neuroevo.view.editor.app import Editor
from neuroevo.view.editor.document import Draft
from neuroevo.view.editor.easel import BRUSHES, swatch
from neuroevo_envs.platformer.reader import build_level
from neuroevo_envs.platformer.world import PLANT
from tests.view.driving import Driver


def editor(name="my.txt"):
    return Driver(Editor(Draft(Path(name)))).frames(1)


def stroke(driver, start, end=None, button=1):
    cell = driver.scene.easel.cell
    return driver.drag(cell(*start).center, cell(*(end or start)).center, button)


def test_a_level_is_drawn_saved_solved_played_and_evolved_on():
    driver = editor()
    scene = driver.scene
    stroke(stroke(driver, (13, 10), (13, 12), button=3), (14, 10), (14, 12), button=3)
    stroke(driver.drag(swatch("#").center), (12, 20), (0, 20))
    assert driver.tap(pygame.K_v).settle().scene.message == "The solver finds no way through."
    stroke(driver.tap(pygame.K_z), (12, 20), (11, 20))
    stroke(driver.drag(swatch("g").center), (12, 26)).tap(pygame.K_s)
    assert Path("my.txt").read_text().splitlines()[-5:] == [
        "---------------------------------------",
        "--------------------#------------------",
        "--M-----------------#-----g---------F--",
        "XXXXXXXXXX---XXXXXXXXXXXXXXXXXXXXXXXXXX",
        "XXXXXXXXXX---XXXXXXXXXXXXXXXXXXXXXXXXXX",
    ]
    assert driver.tap(pygame.K_v).settle().scene.message.startswith("It can be won")
    assert scene.easel.route[-1][0] >= 36.5 * 16

    driver.tap(pygame.K_p).settle().send(pygame.KEYDOWN, key=pygame.K_RIGHT)
    driver.until(lambda: scene.guest.over)  # it walks into the pit
    assert 7 * 16 < scene.guest.score < 11 * 16
    assert driver.tap(pygame.K_ESCAPE).open and scene.guest is None

    story = driver.tap(pygame.K_e).settle().scene.guest
    story.speed = 16
    driver.until(lambda: story.stage and story.shot.replay.ending == "won")
    assert neuroevo.evaluate(story.shots.run.path, levels=["my.txt"]).win_rate == 1
    assert driver.tap(pygame.K_ESCAPE).open
    assert not driver.tap(pygame.K_ESCAPE).open
    assert not list(Path().glob("*.draft"))


def test_unsaved_work_survives_closing_and_a_crash():
    driver = editor()
    text = stroke(driver, (5, 5)).scene.draft.text
    assert Draft(Path("my.txt")).text == text  # as after kill -9
    assert driver.tap(pygame.K_ESCAPE).open and "unsaved" in driver.scene.message
    assert not driver.tap(pygame.K_ESCAPE).open
    again = editor()
    assert again.scene.draft.text == text and "restored" in again.scene.message
    assert again.tap(pygame.K_z).scene.draft.grid[5, 5] == ord("-")
    assert again.tap(pygame.K_y).tap(pygame.K_s) and Path("my.txt").read_text() == text


def test_saving_keeps_route_marks_and_what_another_program_wrote():
    Path("my.txt").write_bytes(b"\xef\xbb\xbf\r\nMxx---\r\nXXXXXX\r\n\r\n")
    draft = Draft(Path("my.txt"))
    Path("my.txt").write_text("theirs")
    assert draft.save().read_text() == "theirs"
    assert Path("my.txt").read_text() == "Mxx---\nXXXXXX\n"


LEVEL = "------\nM---F-\nXXXXXX\n"


def leave_draft(copy_of=None, column=1):
    draft = Draft(Path("my.txt"), copy_of)
    draft.paint(0, column, "#")
    draft.commit()
    return draft


def texts():
    return {file.read_text() for file in Path().iterdir()}


@pytest.mark.parametrize("is_still_open", [False, True])
def test_a_change_to_the_file_outranks_an_older_draft(is_still_open):
    Path("my.txt").write_text(LEVEL)
    draft = leave_draft()
    Path("my.txt").write_text(newer := LEVEL.replace("M-", "Mg"))
    os.utime("my.txt", (0, 0))  # as when it is copied from elsewhere: dates prove nothing
    if is_still_open:
        draft.resize(1)
    driver = editor()
    assert driver.scene.draft.text == newer and "my.txt.draft.1.bak" in driver.scene.message
    stroke(driver, (0, 4)).tap(pygame.K_s)
    assert "Mg" in Path("my.txt").read_text() != newer
    assert Path("my.txt.draft.1.bak").read_text() == draft.text


def test_a_restored_draft_is_saved_without_leaving_other_files():
    Path("my.txt").write_text(LEVEL)
    text = leave_draft().text
    assert Draft(Path("my.txt")).save() is None
    assert (list(Path().iterdir()), texts()) == ([Path("my.txt")], {text})


def test_a_draft_of_unknown_origin_opens_and_loses_nothing():
    Path("my.txt").write_text(LEVEL)
    Path("my.txt.draft").write_text(drafted := LEVEL.replace("M-", "M#"))
    Draft(Path("my.txt"))  # merely opening it must not vouch for it
    assert Draft(Path("my.txt")).save().read_text() == LEVEL
    assert Path("my.txt").read_text() == drafted


def test_an_old_draft_does_not_beat_the_level_to_start_from():
    old = leave_draft().text
    draft = Draft(Path("my.txt"), "treetop-1")
    assert draft.text == Draft(Path("other.txt"), "treetop-1").text
    draft.save()
    assert texts() == {old, draft.text}


def test_saving_keeps_the_mode_and_a_link():
    Path("real.txt").write_text(LEVEL)
    Path("real.txt").chmod(0o640)
    Path("my.txt").symlink_to("real.txt")
    (draft := leave_draft()).save()
    assert Path("my.txt").is_symlink() and Path("real.txt").read_text() == draft.text
    assert stat.S_IMODE(Path("real.txt").stat().st_mode) == 0o640


def test_a_read_only_file_is_not_replaced():
    Path("my.txt").write_text(LEVEL)
    Path("my.txt").chmod(0o444)
    scene = stroke(editor(), (0, 1)).tap(pygame.K_s).scene
    assert "read-only" in scene.message and scene.draft.has_changes
    assert Path("my.txt").read_text() == LEVEL
    assert Path("my.txt.draft").read_text() == scene.draft.text


ACTS = st.tuples(st.sampled_from(["open", "draw", "save", "write"]), st.integers(0, 1))


@given(st.lists(ACTS, min_size=6, max_size=25))
def test_two_editors_and_another_program_never_lose_a_change(acts):
    """Every change fills a cell of its own, which some file must show from then on."""
    for file in Path().iterdir():
        file.unlink()
    path = Path("my.txt")
    path.write_text(f"{'-' * 30}\nM{'-' * 28}F\n{'X' * 30}\n")
    editors = [Draft(path), Draft(path)]
    changed = []
    for column, (act, who) in enumerate(acts):
        if act == "open":
            editors[who] = Draft(path)
        elif act == "save":
            editors[who].save()
        elif act == "draw":
            editors[who].paint(0, column, "#")
            editors[who].commit()
        else:
            text = path.read_text()
            path.write_text(f"{text[:column]}#{text[column + 1 :]}")
        changed += [column] * (act in ("draw", "write"))
        assert all(any(text[one] == "#" for text in texts()) for one in changed)


def test_a_level_that_cannot_be_played_says_why_and_can_still_be_edited():
    driver = editor()
    stroke(driver.drag(swatch("F").center), (12, 0)).tap(pygame.K_e)
    assert "goal must be to the right" in driver.scene.message
    assert driver.tap(pygame.K_s) and Draft(Path("my.txt")).grid[12, 0] == ord("F")


@pytest.mark.parametrize(
    ("name", "copy_of", "cause"),
    [
        ("no/my.txt", None, "folder that exists"),
        ("treetop-1", None, "built in"),
        ("a.txt", "x", "no level"),
    ],
)
def test_what_cannot_be_edited_is_named(name, copy_of, cause):
    with pytest.raises(neuroevo.InputError, match=cause):
        Draft(Path(name), copy_of)


@given(
    st.lists(st.tuples(st.integers(-1, 15), st.integers(-9, 45), st.sampled_from([*BRUSHES, None])))
)
def test_undo_and_redo_retrace_any_edits(edits):
    Path("my.txt.draft").unlink(missing_ok=True)
    draft = Draft(Path("my.txt"))
    seen = [draft.text]
    for row, column, brush in edits:
        draft.paint(row, column, brush) if brush else draft.resize(column - 20)
        draft.commit()
        seen += [draft.text] * (draft.text != seen[-1])
    assert Draft(Path("my.txt")).text == seen[-1]
    for direction, texts in ((-1, seen[-2::-1]), (1, seen[1:])):
        for text in texts:
            draft.step(direction)
            assert draft.text == text


@pytest.mark.parametrize(
    "clicks",
    [
        [(10, 8, "T")],
        [(12, 38, "T")],
        [(11, 8, "t"), (11, 8, "T")],
        [(11, 8, "t"), (11, 9, "T")],
        [(11, 8, "t"), (11, 9, "t"), (12, 8, "t"), (12, 9, "t"), (12, 9, "T")],
        [(10, 8, "T"), (10, 9, "T"), (11, 8, "T")],
    ],
)
def test_the_plant_pipe_places_one_pipe_with_a_plant(clicks):
    draft = Draft(Path("level.txt"))
    for click in clicks:
        draft.paint(*click)
    assert (build_level(draft.text).spawns["kind"] == PLANT).sum() == 1
    assert (draft.grid[-3] == ord("T")).sum() == 2 and (draft.grid[-2:] == ord("X")).all()
