"""Every notebook in real JupyterLab, and every explorer with real keys and typing."""

from playwright.sync_api import expect


def test_live_explorers_replace_their_stills(lesson):
    expect(lesson.lab.find(".ov-still img:visible")).to_have_count(0)
    expect(lesson.lab.find("mjx-merror")).to_have_count(0)
    assert not lesson.lab.blocked


def use(control, keyboard, turn):
    """Work one control from the keyboard, and say how."""
    if (handle := control.locator(".noUi-handle")).count():
        handle.press(("End", "Home")[turn % 2])
        keyboard.press(("ArrowLeft", "ArrowRight")[turn % 2])
        yield "keys"
        keyboard.press("Tab")
        keyboard.type(("3", "400")[turn % 2])
        keyboard.press(("Tab", "Enter")[turn // 2 % 2])
        yield "a typed number"
    elif (buttons := control.locator("button:not(.mod-active)")).count():
        buttons.last.press("Enter")
        yield "Enter"
    elif (menu := control.locator("select")).count():
        menu.press("ArrowUp" if menu.evaluate("menu => menu.selectedIndex") else "ArrowDown")
        yield "an arrow"
    elif (switch := control.locator("input[type=checkbox]")).count():
        switch.press("Space")
        yield "Space"
    elif (box := control.locator("input, textarea")).count():
        box.press("End")
        keyboard.type("1x")
        yield "typing"
        keyboard.press("Backspace")
        keyboard.press("Backspace")
        yield "deleting"


def test_the_picture_shows_what_the_controls_say(lesson):
    keyboard = lesson.lab.page.keyboard
    for name, explorer in lesson.explorers():
        if (spots := explorer.node.locator(".ov-spot")).count():
            spots.last.click()
            keyboard.press("ArrowLeft")
            explorer.assert_truthful(f"a click and an arrow in {name}")
        for turn, control in enumerate(explorer.node.locator("[class*=ov-name-]").all()):
            if control.is_visible():
                for action in use(control, keyboard, turn):
                    explorer.assert_truthful(f"{action} on control {turn} of {name}")
    assert lesson.lab.find(".jp-Cell").count() == len(lesson.cells)
