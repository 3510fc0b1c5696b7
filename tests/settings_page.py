"""Writes the tables of docs/settings.md from `lakesync --help`. The text above them is kept.

Usage: python3 tests/settings_page.py BINARY
"""

import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "settings.md"
COMMAND = "python3 tests/settings_page.py build/lakesync"
MARK = f"<!-- The rest comes from server/cli/settings_table.c. To renew it: {COMMAND} -->\n"

# Each section begins at its variable, and runs up to the next one's.
SECTIONS = {
    "LAKESYNC_LISTEN": "The service and its database",
    "LAKESYNC_API_KEY": "Callers",
    "LAKESYNC_CALLBACK_HOSTS": "Callbacks",
    "LAKESYNC_NOTIFY": "Alerts",
    "LAKESYNC_CREDENTIAL": "Signing in to Fabric",
    "LAKESYNC_REFRESH_API": "Calling Fabric and OneLake",
    "LAKESYNC_CA_FILE": "Certificates and logs",
}
HEADER = "| Variable | Also as | Default | Meaning |\n|---|---|---|---|\n"


def as_code(words):
    return ", ".join(f"`{word}`" for word in words)


def row(variable, other_names, lines):
    meaning, *facts = (line.strip() for line in lines.splitlines())
    facts = dict(fact.split(": ", 1) for fact in facts)
    default = as_code([facts.pop("Default")] if "Default" in facts else [])
    meaning = re.sub(r"[*|<]", r"\\\g<0>", meaning)
    for label, values in facts.items():
        meaning += f" {label} {as_code(values.split(', '))}."
    return f"| `{variable}` | {as_code(other_names)} | {default} | {meaning} |\n"


def render(binary):
    """The page as it should be for this binary."""
    usage = subprocess.run([binary, "--help"], capture_output=True, text=True, check=True).stdout
    page = PAGE.read_text().partition("<!--")[0] + MARK
    for names, lines in re.findall(r"^  ([A-Z][A-Z_]+\b.*)\n((?: {6}.*\n)+)", usage, re.M):
        variable, *other_names = names.split(", ")
        if variable in SECTIONS:
            page += f"\n## {SECTIONS[variable]}\n\n{HEADER}"
        page += row(variable, other_names, lines)
    return page


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    PAGE.write_text(render(sys.argv[1]))
