from tests.archive.samples import pbcore
from tests.server.serving import WRITER, client_of
from tocai.api.upload_plan import plan_uploads


def test_the_plan_sends_media_first_and_ties_each_file_to_its_own(tmp_path):
    names = ["B.de.srt", "a.pbcore.xml", "records.xml", "a.MOV", "b.mp4", "c.srt", "c.mods.xml", "other.csv"]
    with client_of(tmp_path) as client:
        plan = client.post("/api/uploads/plan", json={"names": names}, headers=WRITER).json()
    assert [(names[step["file"]], [names[each] for each in step["together"]]) for step in plan] == [
        ("a.MOV", []),
        ("b.mp4", []),
        ("a.pbcore.xml", ["a.MOV"]),
        ("records.xml", ["a.MOV", "b.mp4"]),
        ("c.mods.xml", ["a.MOV", "b.mp4"]),
        ("B.de.srt", ["b.mp4"]),
        ("c.srt", ["c.mods.xml"]),
        ("other.csv", []),
    ]


def test_a_log_joins_the_record_that_came_with_it_and_two_of_one_name_are_refused(tmp_path):
    with client_of(tmp_path) as client:

        def send(name, text, **parameters):
            parameters["name"] = name
            return client.post("/api/descriptions", params=parameters, content=text, headers=WRITER).json()

        ids = [send("talk.pbcore.xml", pbcore(title, title))["id"] for title in ("One", "Two")]
        pairs = [f"talk.pbcore.xml/{id}" for id in ids]
        assert ids[0] != ids[1]
        assert send("talk.csv", "start,label\n1,goal\n", together=pairs[1])["id"] == ids[1]
        assert "merge this file into one" in send("talk.csv", "start\n2\n", together=pairs)["error"]
        assert "NAME/ID" in send("talk.csv", "start\n2\n", together="talk")["error"]


def test_in_a_folder_a_file_belongs_with_the_media_beside_it_and_clutter_stays_behind():
    names = [
        "f/1/a.mp4",
        "f/2/a.mp4",
        "f/2/a.srt",
        "f/1/a.mods.xml",
        "f/b.mods.xml",
        "f/.git/c.srt",
        "f/x.doc",
    ]
    names += [f"f/scan/{number}.dpx" for number in range(3)]
    plan = {names[step.file]: step for step in plan_uploads(names)}
    assert (plan["f/2/a.srt"].together, plan["f/1/a.mods.xml"].together) == ([1], [0])
    assert [name for name in plan if plan[name].may_lead] == ["f/b.mods.xml"]
    assert [plan[name].sort for name in names[5:]] == ["hidden", "unknown", "frame", "frame", "frame"]
