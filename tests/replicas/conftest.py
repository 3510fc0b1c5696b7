from harness.fixtures import *  # noqa: F403


def pytest_itemcollected(item):
    """Every test in this folder is about the store."""
    item.add_marker("store")
