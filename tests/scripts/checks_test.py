"""Runs the project's own lint checks on small made-up checkouts, to show that they fail when they should."""
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"


class Check(unittest.TestCase):
    script: str
    good_files: dict[str, str]

    def run_with(self, changes: dict[str, str]) -> tuple[int, str]:
        with tempfile.TemporaryDirectory() as root:
            for name, text in (self.good_files | changes).items():
                Path(root, name).parent.mkdir(parents=True, exist_ok=True)
                Path(root, name).write_text(text)
            result = subprocess.run([SCRIPTS / self.script, root], capture_output=True, text=True)
        return result.returncode, result.stdout + result.stderr

    def assert_refused(self, changes: dict[str, str], message: str) -> None:
        status, output = self.run_with(changes)
        self.assertEqual(status, 1)
        self.assertIn(message, output)


class Includes(Check):
    script = "check-includes"
    good_files = {
        "scripts/includes.txt": "# A comment.\nruntime/safe\nruntime/hosted runtime/safe\ncollector \\\n runtime/safe",
        "runtime/safe/call.h": "#include <cstdint>\n",
        "runtime/hosted/text.h": '#include "runtime/safe/call.h"\n',
        "collector/store/table.h": '#include "runtime/safe/call.h"\n',
        "collector/sampler.cpp": '#include "collector/store/table.h"\n',
    }

    def test_allowed_includes_pass(self):
        self.assertEqual(self.run_with({}), (0, ""))

    def test_a_forbidden_include_fails_however_it_is_written(self):
        for name in ('"runtime/hosted/text.h"', "<runtime/hosted/text.h>", '"../../runtime/hosted/text.h"'):
            self.assert_refused({"collector/store/table.h": f"\n#  include {name}\n"},
                                "collector/store/table.h:2: collector may not include runtime/hosted/text.h")

    def test_a_folder_without_a_row_fails(self):
        self.assert_refused({"offline/new/part.cpp": ""}, "offline/new/part.cpp: its folder has no row")

    def test_a_cycle_or_a_stale_row_fails(self):
        table = "runtime/safe runtime/hosted\nruntime/hosted runtime/safe\ncollector runtime/safe\noffline/gone\n"
        self.assert_refused({"scripts/includes.txt": table}, "runtime/safe names runtime/hosted, which must have a row")
        self.assert_refused({"scripts/includes.txt": table}, "offline/gone does not exist")


class Links(Check):
    script = "check-links"
    good_files = {
        "README.md": "[a page](docs/tasks/run.md#the---rate-option)\n",
        "docs/tasks/run.md": "## The `--rate` option\n\n[back](../../README.md)\n\n```\n# Comment\n```\n",
        "offline/run.h": "// See docs/tasks/run.md.\n",
    }

    def test_good_links_pass(self):
        self.assertEqual(self.run_with({}), (0, ""))

    def test_a_missing_page_or_heading_fails(self):
        for link in ("docs/run.md", "docs/tasks/run.md#options", "docs/tasks/run.md#comment"):
            self.assert_refused({"README.md": f"[a page]({link})\n"}, f"README.md: {link} leads nowhere")

    def test_a_missing_page_in_a_comment_fails(self):
        self.assert_refused({"offline/run.h": "// See docs/run.md.\n"}, "offline/run.h: docs/run.md leads nowhere")


if __name__ == "__main__":
    unittest.main()
