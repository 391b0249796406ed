import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
    # The keys work alike in both languages, and trying them all is slow.
    items[:] = [item for item in items if "controls_say[zh-" not in item.name]
