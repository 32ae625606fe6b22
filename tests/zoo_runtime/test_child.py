import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from zoo_runtime.child import Child, ChildDied, call_in_child
from zooserve.errors import Internal, InvalidInput


def test_a_call_runs_in_another_process_that_then_ends():
    pid = call_in_child("os", "getpid")
    assert pid != os.getpid()
    assert not psutil.pid_exists(pid)


def test_our_errors_arrive_as_they_are():
    with pytest.raises(InvalidInput, match="cannot name a model"):
        call_in_child("zoo_store.zoo", "check_model_name", "a/b")


def test_other_errors_are_internal_and_leave_the_object_as_it_was():
    with Child("builtins:list", [7]) as child:
        with pytest.raises(Internal, match="ValueError"):
            child.call("remove", 8)
        assert child.call("pop") == 7


def test_a_failed_constructor_fails_every_call():
    with Child("builtins:int", "seven") as child:
        for _ in range(2):
            with pytest.raises(Internal, match="seven"):
                child.call("bit_length")


def test_a_crash_reports_its_exit_code():
    with pytest.raises(ChildDied, match="exit code 3"):
        call_in_child("os", "_exit", 3)


def test_lanes_run_at_once():
    with Child("threading:Barrier", 2, lanes=2) as child, ThreadPoolExecutor(2) as threads:
        assert set(threads.map(lambda _: child.call("wait", 60), range(2))) == {0, 1}


def test_a_child_ends_when_its_parent_is_killed():
    program = (
        "import os; from zoo_runtime.child import Child; child = Child('os');"
        "print(child.call('getpid'), flush=True); os.kill(os.getpid(), 9)"
    )
    # The child shares the pipe, so this returns only once it has gone too.
    parent = subprocess.run([sys.executable, "-c", program], stdout=subprocess.PIPE, timeout=60)
    assert parent.returncode == -9
    assert int(parent.stdout) > 0
