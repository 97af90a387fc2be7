"""Runs the commands in the manual, page by page; docs/contributing.md has the conventions."""

import os
import re
import shutil

from common import BUILD, ROOT, SCRATCH, TestCase, host_compiler, install

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/**/README.md"))]
BLOCK = re.compile(r"^(?:<!-- (?P<note>[^\n]*) -->\n)?```(?P<language>\w*)\n(?P<text>.*?)^```$", re.M | re.S)
install(SCRATCH / "installed")
AS_A_USER = {"PATH": f"{SCRATCH / 'installed/bin'}:{os.environ['PATH']}", "CC": " ".join(host_compiler("gcc")),
             "PKG_CONFIG_PATH": SCRATCH / "installed/lib/pkgconfig",
             "OCL_ICD_VENDORS": None, "VC4RT_COMPILER": None, "VC4RT_DEVICE": None}


def as_pattern(line):
    """Figures and spacing change as the compiler does, so they are not compared; ... is anything."""
    words = (re.sub(r"\d+(\\\.\d+)?", r"[\\d.]+", re.escape(word)) for word in line.split())
    return r"\s+".join(words).replace(r"\.\.\.\s+", ".*").replace(r"\s+\.\.\.", ".*").replace(r"\.\.\.", ".*")


def script_of(page):
    """Returns a shell script, and the lines that it should print."""
    script, shown = [], []
    for block in BLOCK.finditer(page.read_text()):
        note, text = block["note"] or "", block["text"]
        if note.startswith("file: "):
            script.append(f"cat >'{note[6:]}' <<'END OF FILE'\n{text}END OF FILE")
        elif block["language"] == "sh" and not note.startswith("not run"):
            script.append(text)
        elif block["language"] == "console" and not note.startswith("not run"):
            for line in text.replace("\\\n", " ").splitlines():
                if line.startswith("$ "):
                    script.append(f"{line[2:]} || true" if note == "fails" else line[2:])
                else:
                    shown.append(line)
    # sh -e overlooks a failure on the left of &&.
    return "\n".join(script).replace(" && ", "\n"), shown


class Docs(TestCase):
    def test_commands(self):
        for page in PAGES:
            script, shown = script_of(page)
            checkout = self.folder / str(PAGES.index(page))
            for name in ("examples", "bench", "runtime-lite"):
                shutil.copytree(ROOT / name, checkout / name)
            (checkout / "build").symlink_to(BUILD)
            with self.subTest(page.name):
                output = self.command("sh", "-ec", "exec 2>&1\n" + script, cwd=checkout, env=AS_A_USER).stdout
                for line in shown:
                    self.assertRegex(output, as_pattern(line) or "^")

    def test_links(self):
        for page in PAGES:
            for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", BLOCK.sub("", page.read_text())):
                self.assertTrue((page.parent / target).exists(), f"{page.name} links to {target}")

    def test_the_readme_lists_every_page(self):
        for page in ROOT.glob("docs/*.md"):
            self.assertTrue(f"(docs/{page.name})" in PAGES[0].read_text(), page.name)
