"""Limits that the whole process shares."""

from contextlib import ExitStack

import numpy  # noqa: F401 (it loads BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

from textkin.support.threads import one_blas_thread


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_the_limit_on_blas_lasts_until_its_last_user_leaves():
    with threadpool_limits(2, user_api="blas"):
        first, second = ExitStack(), ExitStack()
        first.enter_context(one_blas_thread())
        second.enter_context(one_blas_thread())
        first.close()  # as when two requests overlap
        assert blas_threads() == {1}
        second.close()
        assert blas_threads() == {2}
