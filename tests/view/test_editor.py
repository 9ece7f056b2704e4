from pathlib import Path

import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neuroevo
from neuroevo.view.drafts import Draft
from neuroevo.view.easel import BRUSHES, swatch
from neuroevo.view.editing import Editor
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
