"""Running the examples of the manual. As a script, it runs them with an installed command."""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_RUNNABLE = re.compile(r"^```python$|^\$ reticent ", re.MULTILINE)
WITH_EXAMPLES = [page for page in PAGES if _RUNNABLE.search(page.read_text("utf-8"))]


def run_examples(page, command):
    """In the working folder. `command` is given the words after `reticent`."""
    namespace = {"__name__": "example"}
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if named := re.match(r"# file: (\S+)\n", text):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(text[named.end() :], "utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), namespace)
        elif language == "console":
            for line in re.findall(r"^\$ reticent (.*)", text.replace("\\\n", " "), re.MULTILINE):
                command(shlex.split(line, comments=True))


def _installed(words):
    subprocess.run([Path(sys.executable).with_name("reticent"), *words], check=True)


def _run_every_page():
    """Each page gets a Python and an empty folder of its own."""
    failed = 0
    for page in WITH_EXAMPLES:
        with tempfile.TemporaryDirectory() as folder:
            script = [sys.executable, "-I", Path(__file__).resolve(), page]
            run = subprocess.run(script, cwd=folder, capture_output=True, text=True)
        if run.returncode:
            failed += 1
            print(f"{page.name} failed:\n{run.stderr}", flush=True)
    print(f"{len(WITH_EXAMPLES) - failed} of {len(WITH_EXAMPLES)} pages ran.")
    sys.exit(bool(failed))


if __name__ == "__main__":
    run_examples(Path(sys.argv[1]), _installed) if sys.argv[1:] else _run_every_page()
