import pytest


@pytest.mark.parametrize(
    ("value", "test"),
    [
        ("2", "?x < 10"),
        ("-2.5", "?x = -2.5"),
        ("true", "?x = true"),
        ('"2"', '?x = "2"'),
        ("007", '?x = "007"'),
        ("goal", '?x = "goal"'),
        ("<urn:a>", "?x = <urn:a>"),
    ],
)
def test_a_variable_is_typed_by_its_spelling(cli, match_archive, value, test):
    query = f"SELECT ?id {{ ?programme tocai:id ?id FILTER({test}) }}"
    assert cli("query", "--sparql", query, "-p", f"x={value}").out.split() == ["id", "match"]


def test_xpath_takes_numbers_too(cli, match_archive):
    assert cli("query", "--xpath", "$x + 40", "-p", "x=2").out.split()[-1] == "42"
