import pytest

from pensyve.text import front_matter
from pensyve.transfer.sync.folder import FOLDER, Folder

ALIASES = "l0: &l0 [x, x]\n" + "".join(f"l{n}: &l{n} [{f'*l{n - 1}, ' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("fields", "limit"),
    [(ALIASES, "5,000 values"), ("a: " + "[" * 900 + "\n", "20 levels"), ("a: " + "b" * 70_000 + "\n", "64 KB")],
    ids=["aliases", "nesting", "length"],
)
def test_front_matter_past_a_limit_is_refused_and_sync_names_the_file(fields, limit, tmp_path):
    (tmp_path / FOLDER).mkdir(parents=True)
    (tmp_path / FOLDER / "big.md").write_text(f"---\n{fields}---\nText", encoding="utf-8")
    assert limit in Folder.read(tmp_path).refused["big.md"]
    with pytest.raises(front_matter.PastLimit, match=limit):
        front_matter.split(f"---\n{fields}---\n")


def test_a_modest_alias_is_read():
    assert front_matter.split("---\na: &x [b]\nc: *x\n---\nText") == ({"a": ["b"], "c": ["b"]}, "Text", False)


def test_bare_globs_are_read_though_yaml_forbids_them():
    fields, *_ = front_matter.split('---\nglobs: *.py\ntitle: "A"\npaths:\n  - **/*.ts\n  - "b/*"\nempty:\n---\n')
    assert fields == {"globs": "*.py", "title": "A", "paths": ["**/*.ts", "b/*"], "empty": ""}
