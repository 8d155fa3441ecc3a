from contextlib import ExitStack

import pytest

from tests.weibo.crawl.support import staged_scene


@pytest.fixture
def stage(home):
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(staged_scene(home, **options))


@pytest.fixture
def scene(stage):
    return stage()
