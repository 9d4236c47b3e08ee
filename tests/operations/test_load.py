import json
import resource
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil

from tests.mornings import require_inputs
from tests.support import run, serving

JSON = {"Content-Type": "application/json"}


def test_ten_thousand_requests_from_eight_clients(workspace):
    require_inputs(workspace)
    days = ("2023-09-10", "2023-09-20", "2023-09-30")
    good = [run(workspace, "habcast", "request", "--domain", "A", "--date", day) for day in days]
    bad = [
        good[0][:5000],
        good[1].replace('"issue_date"', '"day"'),
        good[2].replace("[[[", "[[[300,"),
        "[]",
        "[" * 10**5,
    ]
    with serving(workspace, "models:/habcast-demo-A@champion") as server:
        expected = [server.post("/invocations", content=body, headers=JSON).text for body in good]
        assert len(set(expected)) == 3 and all("probability" in text for text in expected)
        process = max(psutil.Process(server.process.pid).children(recursive=True), key=lambda p: p.memory_info().rss)

        def client(numbers):
            with httpx.Client(base_url=server.base_url, headers=JSON, timeout=120, trust_env=False) as own:
                for n in numbers:
                    if n % 10 == 0:
                        assert own.post("/invocations", content=bad[n // 10 % len(bad)]).status_code == 400
                    else:
                        assert own.post("/invocations", content=good[n % 3]).text == expected[n % 3]

        memory = []
        for first, last in ((0, 2000), (2000, 10_000)):
            with ThreadPoolExecutor(8) as clients:
                list(clients.map(client, [range(first + n, last, 8) for n in range(8)]))
            memory.append(process.memory_info().rss)
        assert memory[1] < 1.1 * memory[0]

        # The largest and the most wasteful bodies are answered with a gigabyte to spare.
        process.rlimit(resource.RLIMIT_AS, (process.memory_info().vms + 2**30,) * 2)
        crowded = json.loads(good[2])
        crowded["inputs"]["sightings"] = [{"date": days[2], "lat": 34.4, "lon": 127.1}] * 200_000
        bodies = {json.dumps(crowded): 200, " " * 2**26: 400, '{"inputs":[' + "{}," * 10**7 + "0]}": 400, good[0]: 200}
        assert [server.post("/invocations", content=body, headers=JSON).status_code for body in bodies] == [
            *bodies.values()
        ]


def test_oversized_settings_and_tables_are_refused_under_a_cap(workspace):
    def capped():
        resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    with (workspace / "huge.csv").open("wb") as stream:
        stream.write(b"date,lat,lon\n")
        stream.truncate(2**33)
    assert "huge.csv" in run(workspace, "habcast", "inspect", "huge.csv", fails=True, preexec_fn=capped)
    params = (workspace / "params.yaml").read_text("utf-8")
    for old, new, message in (
        ("cell_lat: 0.027", "cell_lat: 0.00001", "grid.cell_lat"),
        ("trials: 2", "trials: 99999", "500"),
    ):
        (workspace / "params.yaml").write_text(params.replace(old, new), "utf-8")
        assert message in run(workspace, "habcast", "stage", "pool", fails=True, preexec_fn=capped)
