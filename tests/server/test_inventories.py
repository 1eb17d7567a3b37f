from tests.inventory.sheets import HOLDINGS, edited, rows_of
from tests.server.serving import WRITER, client_of


def test_a_sheet_goes_in_is_edited_and_comes_back(location, tmp_path):
    with client_of(location) as client:

        def send(content, **parameters):
            reply = client.post("/api/descriptions", params=parameters, content=content, headers=WRITER)
            return reply.status_code, [outcome["status"] for outcome in reply.json()["outcomes"]]

        assert send(HOLDINGS, dry_run=True) == (200, ["added"] * 3)
        assert send(HOLDINGS, column="Place=staff") == (201, ["added"] * 3)
        data = client.get("/api/inventory", headers=WRITER).content
        assert rows_of(data)["ex-0006"]["staff:Place"] == "York"
        assert send(client.get("/api/inventory?format=xlsx", headers=WRITER).content) == (
            200,
            ["skipped"] * 3,
        )

        body = {"ids": ["ex-0001", "ex-0003"], "set": {"title": "Theirs", "date": 1950, "series": None}}
        reply = client.patch("/api/descriptions", json=body, headers=WRITER)
        assert [outcome["status"] for outcome in reply.json()["outcomes"]] == ["updated"] * 2
        path = edited(tmp_path / "all.csv", data, ex_0001={"title": "Mine"}, ex_0006={"title": "Mine"})
        assert sorted(send(path.read_bytes(), name="all.csv")[1]) == ["failed", "skipped", "updated"]
        rows = rows_of(client.get("/api/inventory", headers=WRITER).content).values()
        assert [(row["title"], row["date"]) for row in rows] == [("Theirs", "1950")] * 2 + [("Mine", "1975")]


def test_a_preview_says_how_columns_are_read_and_writes_nothing(tmp_path):
    with client_of(tmp_path) as client:

        def send(content, **parameters):
            parameters["name"] = "a.csv"
            return client.post("/api/inventory", params=parameters, content=content, headers=WRITER).json()

        report = send(HOLDINGS + "EX-9,Bad,,1948-02-31\n", dry_run=True, column="Place=staff")
        read = {column["heading"]: (column["field"], column["samples"]) for column in report["columns"]}
        assert read["Place"] == ("staff", ["Rotterdam", "York"])
        assert (report["counts"], report["notices"]) == ({"added": 3, "failed": 1}, [])
        assert "there is no day" in report["outcomes"][0]["message"]
        assert report["outcomes"][1]["notices"][0].startswith("access: ")
        assert client.get("/api/descriptions").json()["total"] == 0

        assert send("start,label\n1,goal\n", unless_log=True) is None
        unnamed = "Nimi;Vuosi\nSatama;1950\n"
        assert [column["heading"] for column in send(unnamed, dry_run=True)["columns"]] == ["Nimi", "Vuosi"]
        assert "no row has the headings" in send(unnamed)["error"]
        assert send(unnamed, column="Nimi=title")["counts"] == {"added": 1}
