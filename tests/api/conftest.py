from tests.workers.conftest import _unstaffed, empty, small

__all__ = ["_unstaffed", "empty", "small"]
