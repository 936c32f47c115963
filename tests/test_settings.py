import os

import pytest

from lazyt import settings

CASES = [
    ("LAZYT_NUM_THREADS", settings.num_threads, None, " 3 ", 3),
    ("LAZYT_CACHE_DIR", settings.cache_dir, None, "~/k", os.path.expanduser("~/k")),
    ("LAZYT_CPU", settings.cpu, "native", "x86-64-v3", "x86-64-v3"),
    ("LAZYT_EAGER", settings.eager, False, "1", True),
    ("LAZYT_EAGER", settings.eager, False, "0", False),
    ("LAZYT_DEBUG", settings.debug, False, "True", True),
    ("LAZYT_GUARD_PAGES", settings.guard_pages, None, "after", "after"),
]


@pytest.mark.parametrize(("name", "read", "default", "text", "value"), CASES)
def test_a_setting_is_read_and_has_a_default(monkeypatch, name, read, default, text, value):
    monkeypatch.setenv(name, text)
    assert read() == value
    monkeypatch.setenv(name, "")
    assert read() == default
    monkeypatch.delenv(name)
    assert read() == default


@pytest.mark.parametrize(
    ("name", "read", "text"),
    [
        *[("LAZYT_NUM_THREADS", settings.num_threads, text) for text in ("0", "-1", "2.5", "999")],
        ("LAZYT_EAGER", settings.eager, "maybe"),
        ("LAZYT_GUARD_PAGES", settings.guard_pages, "1"),
    ],
)
def test_a_bad_value_is_named(monkeypatch, name, read, text):
    monkeypatch.setenv(name, text)
    with pytest.raises(ValueError, match=f"{name} must be .*, but is '{text}'"):
        read()
