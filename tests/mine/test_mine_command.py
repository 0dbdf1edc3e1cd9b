import polars as pl
import pytest
import xlsxwriter

LOG = "case,activity,time\n" + "".join(
    f"{case},{step},{time}\n"
    for case in range(6)
    for time, step in enumerate(["in", "test", "out"])
)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.csv").write_text("tea,jam\ntea,jam,ham\ntea\nham\n")
    (tmp_path / "log.csv").write_text(LOG)


@pytest.mark.parametrize(
    ("line", "column", "first"),
    [
        ("itemsets shop.csv --min-count 2", "items", ["tea"]),
        ("itemsets shop.csv --top 1 --containing jam --min-length 2", "items", ["jam", "tea"]),
        ("itemsets log.csv --basket case --item activity --top 1 --kind closed", "count", 6),
        ("rules shop.csv --min-support 0.5 --no-redundant", "antecedent", ["jam"]),
        ("sequences log.csv --case case --item activity --time time --min-count 6", "count", 6),
        ("subgroups log.csv --target time --ignore case", "conditions", ["activity = out"]),
        ("process log.csv --variants", "activities", ["in", "test", "out"]),
    ],
)
def test_each_subcommand_writes_its_table(reticent, line, column, first):
    done = reticent("mine", *line.split(), "-o", "found.parquet")
    assert (done.status, done.err) == (0, "")
    assert pl.read_parquet("found.parquet")[column].to_list()[0] == first
    again = reticent("mine", *line.split(), "-o", "found.parquet")
    assert again.status == 2
    assert "--force" in again.err


def test_a_process_is_drawn(reticent, tmp_path):
    assert reticent("mine", "process", "log.csv", "--figure", "map.svg").status == 0
    assert "<svg" in (tmp_path / "map.svg").read_text()


def test_nothing_frequent_writes_an_empty_table(reticent, tmp_path):
    assert reticent("mine", "itemsets", "shop.csv", "--min-count", 9, "-o", "none.csv").status == 0
    assert (tmp_path / "none.csv").read_text() == "items,count,support\n"


def test_the_input_is_never_replaced(reticent):
    done = reticent("mine", "rules", "shop.csv", "--top", 3, "-o", "shop.csv", "--force")
    assert done.status == 2
    assert "being read" in done.err


@pytest.mark.parametrize("line", ["sequences --min-count 6", "process"])
def test_a_log_is_read_from_a_sheet(reticent, line):
    log = pl.read_csv("log.csv")
    with xlsxwriter.Workbook("logs.xlsx") as book:
        log.head(3).write_excel(book, "trial")
        log.write_excel(book, "all")
    job, *options = line.split()
    reticent("mine", job, "log.csv", *options, "-o", "plain.csv")
    assert reticent("mine", job, "logs.xlsx", "--sheet", "all", *options, "-o", "s.csv").status == 0
    assert pl.read_csv("s.csv").equals(pl.read_csv("plain.csv"))


@pytest.mark.parametrize(
    "text", ["a ? b\n? a b\n", "a,?,b\n?,a,b\n", "case,item\n1,a\n1,?\n1,b\n2,?\n2,a\n2,b\n"]
)
def test_a_missing_code_is_no_item_of_a_sequence(reticent, tmp_path, text):
    (tmp_path / "s.txt").write_text(text)
    reticent("mine", "sequences", "s.txt", "--min-count", 2, "--missing", "?", "-o", "s.parquet")
    assert pl.read_parquet("s.parquet")["events"].to_list() == [[["a"]], [["b"]], [["a"], ["b"]]]


def test_a_missing_code_is_no_activity(reticent):
    done = reticent("mine", "process", "log.csv", "--missing", "test")
    assert done.status == 2
    assert "row 3, column 'activity' is empty" in done.err
