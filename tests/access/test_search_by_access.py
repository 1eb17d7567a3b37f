from tests.inventory.sheets import saved


def test_search_filters_and_counts_by_the_access_of_the_day(archive, tmp_path, set_day):
    rows = "a,A,public,\nb,B,listed,\nc,C,private,2035-01-01\nd,D,public,2035-01-01\n"
    archive.add(saved(tmp_path, f"identifier,title,access,embargo\n{rows}"))

    def found(access):
        return {entry.id for entry in archive.search(access=access).programmes}

    def counts():
        return dict(archive.search(facets=True).facets["access"])

    set_day("2034-12-31")
    assert (found("embargoed"), found("Private")) == ({"d"}, {"c"})
    assert counts() == {"public": 1, "listed": 1, "private": 1, "embargoed": 1}
    set_day("2035-01-01")
    assert (found("embargoed"), found("public")) == (set(), {"a", "d"})
    assert counts() == {"public": 2, "listed": 1, "private": 1}
