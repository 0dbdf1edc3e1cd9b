import pytest
from pydantic import BaseModel, ConfigDict, Field

from reticent.core.errors import InputError
from reticent.core.limits import MAX_SETTINGS_BYTES
from reticent.io.settings import read_toml, validated


class Column(BaseModel):
    model_config = ConfigDict(extra="forbid")
    role: str
    importance: int = Field(1, ge=1)


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid")
    columns: dict[str, Column] = {}
    findings: list[Column] | None = None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_toml_in_any_usual_encoding(tmp_path, encoding):
    (tmp_path / "r.toml").write_bytes('a = "Größe"\r\n'.encode(encoding))
    assert read_toml(tmp_path / "r.toml") == {"a": "Größe"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = 1\nb = yes\n", "r.toml .*line 2"),
        ('a = "C:\\Users"\n', "single quotes"),
        ("a = " + "[" * 5000, "r.toml"),
        ("#" * (MAX_SETTINGS_BYTES + 1), "too large"),
    ],
    ids=["bare word", "backslash", "nesting", "size"],
)
def test_bad_toml(tmp_path, text, message):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_toml(tmp_path / "r.toml")


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        ({"colums": {}}, "`colums` is not a known key. Did you mean 'columns'"),
        ({"columns": {"age": {"rol": "x"}}}, "`columns.age.rol` .* Did you mean 'role'"),
        ({"findings": [{}]}, r"`findings\[1\].role` is missing"),
        ({"columns": {"age": {"role": "x", "importance": 0}}}, "`columns.age.importance` .* not 0"),
        ({"columns": 3}, "`columns` should be a table of keys"),
    ],
)
def test_a_fault_names_file_key_and_fix(raw, message):
    with pytest.raises(InputError, match=f"^r.toml: {message}"):
        validated(Recipe, raw, "r.toml")
