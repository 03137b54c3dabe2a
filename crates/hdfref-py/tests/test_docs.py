import re


def test_the_examples_run(testdata, tmp_path, monkeypatch):
    page = (testdata.parent / "docs/python.md").read_text()
    (tmp_path / "testdata").symlink_to(testdata)
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    assert {"days.json", "years.nc", "repo"} <= {path.name for path in tmp_path.iterdir()}
    assert "tas/3.1.0" in names["combined"]["refs"]
