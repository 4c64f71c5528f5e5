"""Runs the examples of the README and the docs.

A page's blocks of one language run in order, in one session. A text block straight after one is
what it prints.
"""

import contextlib
import io
import os
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHELL = Path(os.environ["BOWSTRING_SHELL"])
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.M | re.S)
# Their commands build, install and measure. tests/install and ./dev itself cover them.
BUILD_PAGES = ("development", "install", "performance")
SOURCES = [
    path.read_text() for folder in ("examples", "src") for path in (ROOT / folder).rglob("*.c*")
]


@dataclass
class Example:
    code: str
    output: str | None

    def check(self, printed):
        assert self.output in (None, printed), f"{self.code}\nprinted:\n{printed}"

    def check_process(self, command):
        run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.check(run.stdout)
        assert (run.returncode != 0) == self.fails, f"{self.code}\nprinted:\n{run.stdout}"

    @property
    def fails(self):
        return bool(re.search(r'^error\[|"severity":"error"', self.output or "", re.M))


def examples(page, language):
    return [
        Example(match[2], match[3])
        for match in BLOCK.finditer(page.read_text())
        if match[1] == language
    ]


def pages_with(language):
    pages = [page for page in PAGES if examples(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


def is_an_excerpt(code):
    return any(" ".join(code.split()) in " ".join(source.split()) for source in SOURCES)


@pytest.fixture(autouse=True)
def checkout(here):
    """The examples may read the sample data, and write beside it."""
    (here / "examples").symlink_to(ROOT / "examples")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_block_is_of_a_kind_that_is_run(page):
    known = {"sh", "sql", "python", "cpp", "c", "text"}
    if page.stem in BUILD_PAGES:
        known.add("cmake")
    if page.stem == "editors":
        # The editors' settings. test_neovim.py runs those in Lua.
        known |= {"lua", "toml", "json", "js"}
    assert {match[1] for match in BLOCK.finditer(page.read_text())} <= known
    assert all(is_an_excerpt(example.code) for example in examples(page, "c"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@pages_with("sh")
def test_commands(page):
    for example in [] if page.stem in BUILD_PAGES else examples(page, "sh"):
        script = re.sub(r"^(\./dev run|bowstring) ", f"{SHELL} ", example.code, flags=re.M)
        example.check_process(["bash", "-ec", script.replace("./dev test", "true")])


@pages_with("sql")
def test_sql(page):
    earlier = []
    for example in examples(page, "sql"):
        example.check_process([SHELL, *earlier, "-c", example.code])
        # Only the tables last from one process to the next, so only what makes them runs again.
        # Those of an attached folder last by themselves.
        kinds = "ATTACH" if re.search("^ATTACH ", example.code, re.M) else "CREATE|INSERT|SET"
        if not example.fails:
            for made in re.findall(rf"^(?:{kinds}) .*?;$", example.code, re.M | re.S):
                earlier += ["-c", made]


@pages_with("python")
def test_python(page):
    names = {"__name__": "__main__"}
    for example in examples(page, "python"):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(example.code, page.name, "exec"), names)
        example.check(printed.getvalue())


def test_cpp(here):
    blocks, program = (
        [],
        "#include <iostream>\n#include <bowstring/api.h>\nusing namespace bowstring;\n",
    )
    for number, page in enumerate(PAGES):
        own = [each for each in examples(page, "cpp") if not is_an_excerpt(each.code)]
        blocks += own
        body = "".join(f"{each.code}std::cout << '\\f';\n" for each in own)
        program += f"arrow::Status Page{number}() {{\n{body}return arrow::Status::OK();\n}}\n"
    calls = ", ".join(f"Page{number}()" for number in range(len(PAGES)))
    program += textwrap.dedent(f"""
        int main() {{
          for (const arrow::Status& status : {{{calls}}}) if (!status.ok()) status.Abort();
        }}""")
    (here / "docs.cc").write_text(program)
    folders = [SHELL.parents[1] / "lib", Path(sys.prefix) / "lib"]
    command = ["clang++", "-std=c++20", f"-I{ROOT}/include", f"-isystem{sys.prefix}/include"]
    command += [flag for path in folders for flag in (f"-L{path}", f"-Wl,-rpath,{path}")]
    subprocess.run([*command, "docs.cc", "-o", "docs", "-lbowstring", "-larrow"], check=True)
    printed = subprocess.run(["./docs"], check=True, stdout=subprocess.PIPE, text=True).stdout
    for example, part in zip(blocks, printed.split("\f")[:-1], strict=True):
        example.check(part)


def test_every_error_code_has_an_example_that_gives_it():
    page = ROOT / "docs" / "errors.md"
    documented = dict(re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", page.read_text(), re.M))
    header = (ROOT / "include" / "bowstring" / "diagnostic.h").read_text()
    codes = [
        re.sub("(?=[A-Z])", "_", k).lower()[1:] for k in re.findall(r"^  k(\w+),", header, re.M)
    ]
    assert sorted(documented) == sorted(codes)
    # Nothing gives the codes of clusters yet.
    del documented["internal"], documented["not_on_worker"], documented["version_mismatch"]
    # It takes two statements at once.
    del documented["write_conflict"]
    # These take a project, and the pages on projects show them.
    pages = "".join(
        (ROOT / "docs" / f"{name}.md").read_text() for name in ("projects", "refactoring")
    )
    for code in ("dependency_cycle", "changed_result", "changed_meaning", "unsafe_rename"):
        assert re.search(rf"^(error|warning)\[{code}\]", pages, re.M), code
        del documented[code]
    for code, example in documented.items():
        if "Below" in example:
            assert code in examples(page, "python")[0].output.split()
            continue
        is_warning = code in ("unqualified_column", "outer_column", "integer_division")
        options = ["--check"] if is_warning else []
        script = examples(page, "sql")[0].code + example.strip(" `")
        run = subprocess.run([SHELL, *options, "-c", script], capture_output=True, text=True)
        assert re.match(rf"(error|warning)\[{code}\]", run.stderr), run.stderr
