"""Times aider's repository map of a working copy for one issue, leaving out its imports."""

import json
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

from aider.io import InputOutput
from aider.repomap import RepoMap


class Model:
    """The map only counts tokens with it. A real one would ask the network for its details."""

    def token_count(self, text):
        return len(text) // 4


root, issue_file = Path(sys.argv[1]), Path(sys.argv[2])
listing = subprocess.check_output(["git", "ls-files", "-z"], cwd=root, text=True)
files = [str(root / name) for name in listing.split("\0") if name]
words = set(re.findall(r"\w+", issue_file.read_text()))

start = time.perf_counter()
repo_map = RepoMap(root=str(root), main_model=Model(), io=InputOutput(pretty=False, yes=True))
text = repo_map.get_repo_map([], files, mentioned_idents=words)
milliseconds = (time.perf_counter() - start) * 1000

assert text, "aider made no map"
megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
print("\n" + json.dumps({"milliseconds": milliseconds, "megabytes": megabytes}))
