"""Includes between the folders of src/ go the way that the table in docs/architecture.md says."""

import graphlib
import re

from commands import PROJECT

SOURCES = PROJECT / "src"
FOLDERS = {path.name for path in SOURCES.iterdir() if path.is_dir()}


def stated_uses():
    """By folder: the folders that it may use, and the single headers."""
    table = re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", (PROJECT / "docs/architecture.md").read_text(), re.MULTILINE)
    return {
        folder: FOLDERS - {folder} if uses.strip() == "all" else set(re.findall(r"`(.+?)`", uses))
        for folder, uses in table
        if folder in FOLDERS
    }


def allowed_uses():
    """A folder may also use what those that it uses may. Raises CycleError if the table has a cycle."""
    stated, allowed = stated_uses(), {}
    for name in graphlib.TopologicalSorter(stated).static_order():
        allowed[name] = {name}.union(*(allowed[used] for used in stated.get(name, ())))
    return allowed


def includes():
    """Each source file, from src/, with each of the project's headers that it includes."""
    for path in SOURCES.rglob("*.[chS]"):
        for header in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.MULTILINE):
            found = [place.resolve() for place in (path.parent / header, SOURCES / header) if place.is_file()]
            if found and found[0].is_relative_to(SOURCES):
                yield path.relative_to(SOURCES), found[0].relative_to(SOURCES)


def test_the_table_has_every_folder():
    assert stated_uses().keys() == FOLDERS


def test_includes_go_one_way():
    allowed, pairs = allowed_uses(), list(includes())
    assert {source.parts[0] for source, _ in pairs} == FOLDERS
    assert [
        f"{source} includes {header}"
        for source, header in pairs
        if not {header.parts[0], str(header)} & allowed[source.parts[0]]
    ] == []
