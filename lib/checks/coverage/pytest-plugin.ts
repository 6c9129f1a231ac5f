export const PLUGIN_NAME = 'hula_coverage';

/**
 * Records the lines that each test covers. It has no dependencies, so it works in any environment. Files with
 * failing tests run first, so that a suite that times out still yields useful coverage.
 */
export const PYTEST_PLUGIN = `
import collections, functools, json, os, sys, threading
import pytest

ROOT = os.path.realpath(os.environ["HULA_REPO"]) + os.sep
FAILING = os.environ["HULA_FAILING_TESTS"].splitlines()
lines = collections.defaultdict(set)
outcomes = []


@functools.lru_cache(maxsize=None)
def in_repo(filename):
    path = os.path.realpath(filename)
    is_own = path.startswith(ROOT) and "site-packages" not in path and os.path.isfile(path)
    return path[len(ROOT):] if is_own else None


def trace(frame, event, arg):
    path = in_repo(frame.f_code.co_filename)
    if path and event == "line":
        lines[path].add(frame.f_lineno)
    return trace if path else None


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not any(item.nodeid.split("::")[0] in test for test in FAILING))


def pytest_runtest_logreport(report):
    outcomes.append(report.outcome)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    lines.clear()
    outcomes.clear()
    threading.settrace(trace)
    sys.settrace(trace)
    yield
    sys.settrace(None)
    threading.settrace(None)
    if "skipped" not in outcomes:
        covered = {path: sorted(numbers) for path, numbers in list(lines.items())}
        row = {"test": item.nodeid, "passed": "failed" not in outcomes, "lines": covered}
        with open(os.environ["HULA_COVERAGE_FILE"], "a") as file:
            file.write(json.dumps(row) + "\\n")
`;
