from habcast.sources.listing import list_source, unmatched_files
from tests.sources.small import small_workspace, write


def test_files_that_nothing_reads_are_listed(tmp_path):
    pier = {"kind": "stations", "files": "pier.csv", "positions": "where.csv"}
    workspace = small_workspace(tmp_path, {"pier": pier})
    known = ["pier.csv", "where.csv", "sites.csv", "gazetteer/names.csv", ".fetched.jsonl", "~$a.xlsx", ".old/a.csv"]
    strays = ["buoy/2020/b.csv", "gazetteer/towns.csv", "report.csv"]
    for name in [*known, *strays, "reports/README.txt"]:
        write(workspace.data / name, "a,b,c")
    (workspace.data / "linked").symlink_to(write(tmp_path / "archive/c.csv", "a,b,c").parent)

    assert unmatched_files(workspace) == sorted(workspace.data / name for name in [*strays, "linked/c.csv"])
    assert list_source(workspace, "reports").skipped == [workspace.data / "reports/README.txt"]
