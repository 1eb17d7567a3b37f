"""Random documents and queries over a small vocabulary, so that most queries find something."""

from tocai.schemas.terms import MPEG7, NAMESPACE

ELEMENTS = ("a", "b", "c")
WORDS = ("x", "y", "xy", "X y", " x ", "é", "", "1", "10", "ΟΔΟΣ", "ΑΣ.Α Σ", "οδος", "İß", "ı")
LEVELS = ("-9.5", "-14.0", "-14", "-23.25", "2.0", "10.0", "-INF", "1e-05")
NUMBERS = ("1", "2", "10", "-1.5", "02.50", "0")
AXES = (
    *("child", "descendant", "descendant-or-self", "self", "parent", "ancestor", "ancestor-or-self"),
    *("following-sibling", "preceding-sibling", "following", "preceding"),
)


def document(chance, *, awkward=True):
    """Attribute n and element n hold numbers. Awkward documents add comments, prefixes and mixed content."""
    ids = iter(range(10_000))

    def element(depth):
        name = chance.choice((*ELEMENTS, "n"))
        attributes = ""
        if chance.random() < 0.6:
            attributes += f' n="{chance.choice(NUMBERS)}"'
        if chance.random() < 0.5:
            attributes += f' s="{chance.choice(WORDS)}"'
        if chance.random() < 0.3:
            attributes += f' tocai:id="s{next(ids)}"'
        for ours in ("loudness", "confidence"):
            if chance.random() < 0.4:
                attributes += f' tocai:{ours}="{chance.choice(LEVELS)}"'
        if name == "n":
            return f"<n{attributes}>{chance.choice(NUMBERS)}</n>"
        if awkward and chance.random() < 0.1:
            uri = chance.choice((MPEG7, "urn:other"))
            name, attributes = f"p:{name}", f"{attributes} xmlns:p='{uri}' p:s='a>b'"
        if depth == 0 or chance.random() < 0.25:
            text = chance.choice((*WORDS, "&lt;x&gt;"))
            return f"<{name}{attributes}>{text}</{name}>" if text else f"<{name}{attributes}/>"
        parts = [element(depth - 1) for _ in range(chance.randint(1, 3))]
        if awkward and chance.random() < 0.2:
            parts.insert(
                chance.randint(0, len(parts)), chance.choice(("x", "<!--x-->", "<?y x?>", "<![CDATA[y]]>"))
            )
        return f"<{name}{attributes}>{''.join(parts)}</{name}>"

    return f'<a xmlns="{MPEG7}" xmlns:tocai="{NAMESPACE}">{element(3)}{element(2)}{element(2)}</a>'.encode()


class Queries:
    """With `exotic`, queries also use what only Saxon evaluates."""

    def __init__(self, chance, *, exotic=False):
        self.chance, self.exotic, self.variables = chance, exotic, []

    def pick(self, depth, simple, nested, exotic=()):
        forms = simple if depth <= 0 else (*simple, *nested, *(exotic if self.exotic else ()))
        pieces = self.chance.choice(forms).split("§")
        # Between each pair of § stands the name of the method that fills the gap.
        pieces[1::2] = [getattr(self, name)(depth - 1) for name in pieces[1::2]]
        return "".join(pieces)

    def query(self, depth=3):
        return self.pick(
            depth + 1,
            ("§rooted§", "§rooted§", "§rooted§[§test§]", "§rooted§/§string§", "§rooted§/§number§", "§loop§"),
            (
                *("count(§rooted§)", "§rooted§ ! §test§", "distinct-values(§rooted§/@s)", "§rooted§/@*"),
                *("if (§test§) then §rooted§ else ()", "(§rooted§, §rooted§)", "(§rooted§)[§place§]"),
                *(
                    "§mapped§",
                    "count(§mapped§)",
                    "§mapped§ ! §string§",
                    "§rooted§//§string§",
                    "§rooted§//position()",
                ),
            ),
            (
                *(
                    "count(sort(§mapped§))",
                    "sort(§rooted§/@tocai:loudness)",
                    "(§rooted§) => sort((), function($e) { $e/@tocai:loudness })",
                ),
                *(
                    "reverse(§rooted§)/§step§",
                    "§rooted§ ! map{'k': §string§, 'n': §number§}",
                    "§rooted§ ! [., @s]",
                ),
                *(
                    "sort(§rooted§, (), function($e) { $e/string() })",
                    "filter(§rooted§, function($e) { $e/b or 1 = 2 })",
                ),
                *(
                    "for-each(§rooted§, function($e) { $e/.. })/§step§",
                    "§rooted§/root()/*/@n",
                    "§rooted§ => tail()",
                ),
                *(
                    "(count(§rooted§), §rooted§)",
                    "§rooted§/path()",
                    "map{'k': §rooted§}?k/§step§",
                    "innermost(§rooted§)",
                ),
                *(
                    "(function() { 1 })()",
                    "§rooted§/serialize(.)",
                    "let $f := function($e) { $e/b } return §rooted§/$f(.)",
                ),
            ),
        )

    def mapped(self, depth):
        return self.pick(
            depth,
            (
                "§rooted§ ! §step§",
                "§rooted§ ! ../§step§",
                "§rooted§ ! §step§/§step§",
                "§rooted§ ! ..//§child§",
            ),
            ("§mapped§ ! §step§", "(§mapped§)/§step§", "(§mapped§)[§place§]"),
        )

    def levels(self, depth):
        own = tuple(f"{name}/@tocai:loudness" for name in self.variables)
        return self.pick(
            depth,
            ("@tocai:loudness", "@tocai:confidence", "../@tocai:loudness", "*/@tocai:loudness", *own),
            ("§relative§/@tocai:loudness", "data(§levels§)", "distinct-values(§levels§)", "@*", "@n", "@s"),
        )

    def loop(self, depth):
        name, source = f"$v{len(self.variables)}", self.rooted(depth - 1)
        self.variables.append(name)
        form = self.chance.choice(("for {} in {} return {}", "let {} := {} return {}"))
        body = self.pick(
            depth, (f"{name}[§test§]", f"{name}/§step§", "§rooted§[§test§]", f"count({name}/§step§)"), ()
        )
        return form.format(self.variables.pop(), source, body)

    def rooted(self, depth):
        return self.pick(
            depth,
            ("//§child§", "//§child§", "/a/§child§", "//*"),
            (
                *(
                    "//§child§[§test§]",
                    "//§child§[§test§][§test§]",
                    "//*[§test§]",
                    "//§step§",
                    "§rooted§/§step§",
                ),
                *(
                    "§rooted§//§step§",
                    "(§rooted§ | §rooted§)",
                    "(§rooted§ except §rooted§)",
                    "//(a|b)",
                    "//@n/..",
                    "//§child§[§test§ and §test§]/§step§",
                    "//§child§[§child§[§test§]/§child§/@s = §word§]",
                ),
                *(
                    "//§child§[§test§][§place§]",
                    "//§child§[§place§][§test§]",
                    "(§rooted§ intersect §rooted§)",
                ),
            ),
            (
                "subsequence(§rooted§, 2, 3)",
                "remove(§rooted§, 2)",
            ),
        )

    def child(self, _):
        return self.chance.choice((*ELEMENTS, *ELEMENTS, "n", "*", "*:b", "mpeg7:c", "absent"))

    def axis(self, _):
        return self.chance.choice(AXES)

    def step(self, depth):
        return self.pick(
            depth,
            ("§child§", "§child§", "§axis§::§child§", "..", "text()", "§axis§::node()", "@s"),
            ("§child§[§test§]", "§axis§::§child§[§place§]", "§axis§::§child§[§test§]", "§child§[§place§]"),
        )

    def relative(self, depth):
        own = tuple(f"{name}/§step§" for name in self.variables)
        return self.pick(
            depth, ("§step§", "§child§", ".//§child§", *own), ("§step§/§step§", "§rooted§", "./§step§")
        )

    def place(self, depth):
        return self.pick(depth, ("1", "2", "last()", "position() > 1", "last() - 1"), ("§number§",))

    def word(self, _):
        return f"'{self.chance.choice(WORDS)}'"

    def numeral(self, _):
        return self.chance.choice(("1", "2", "2.5", "-1.5", "1e1", "0", "2.0000000000000001"))

    def relation(self, _):
        return self.chance.choice(("=", "=", "!=", "<", "<=", ">", ">="))

    def texts(self, depth):
        own = tuple(f"{name}/@s" for name in self.variables)
        return self.pick(
            depth, ("@s", ".", "§child§", "text()", ".//@s", *own), ("§relative§", "§relative§/@s")
        )

    def numbers(self, depth):
        own = tuple(f"{name}/@n" for name in self.variables)
        return self.pick(depth, ("@n", "n", ".//n", *own), ("§relative§/@n", "§relative§/n"))

    def test(self, depth):
        return self.pick(
            depth,
            (
                *(
                    "(§texts§ §relation§ §word§)",
                    "(§numbers§ §relation§ §numeral§)",
                    "exists(§relative§)",
                    "@s",
                    "b",
                ),
                *(
                    "(§numeral§ §relation§ §numbers§)",
                    "contains(@s, §word§)",
                    "starts-with(., §word§)",
                    "(@s eq §word§)",
                ),
                *(
                    "(§texts§ = ('x', 'y'))",
                    "(§texts§ §relation§ §texts§)",
                    "contains(lower-case(@s), §word§)",
                    "(§levels§ §relation§ §levels§)",
                ),
            ),
            (
                *(
                    "(§test§ and §test§)",
                    "(§levels§ §relation§ §levels§)",
                    "((§levels§)[1] lt (§levels§)[last()])",
                    "matches(@s, '[h-j]', 'i')",
                    "(§test§ or §test§)",
                    "not(§test§)",
                    "(§number§ §relation§ §number§)",
                ),
                *(
                    "(§string§ §relation§ §string§)",
                    "(§relative§)",
                    "(some $q in §relative§ satisfies $q/@n > 1)",
                ),
                *(
                    "(every $q in §relative§ satisfies $q/@s)",
                    "matches(§string§, '^x|y$', 'i')",
                    "empty(§relative§)",
                ),
                *(
                    "(§numbers§ §relation§ §number§)",
                    "ends-with(§string§, §string§)",
                    "(§number§ ge §numeral§)",
                    r"matches(., '^\d+\.?[0-5]*$')",
                ),
            ),
            ("(tokenize(§string§, 'y') = 'x')", "has-children()", "deep-equal(b, c)", "(. is (§rooted§)[1])"),
        )

    def number(self, depth):
        return self.pick(
            depth,
            ("count(§relative§)", "number(@n)", "(@n + 1)", "§numeral§", "string-length(@s)", "number(@s)"),
            (
                *("sum(§numbers§)", "max(§numbers§)", "min(§numbers§)", "avg(§numbers§)", "round(§number§)"),
                *(
                    "(§number§ * §number§)",
                    "(§number§ - §number§)",
                    "(-§number§)",
                    "(@n div 2)",
                    "abs(§number§)",
                ),
                *(
                    "(§number§ mod 2)",
                    "floor(§number§)",
                    "xs:double(@n)",
                    "xs:decimal(@n)",
                    "xs:integer(@n[. = (1, 2, 10)])",
                    "(xs:decimal(@n) - 0.1)",
                    "string-length()",
                ),
            ),
            ("(§number§ idiv 2)",),
        )

    def string(self, depth):
        return self.pick(
            depth,
            ("string(@s)", "string()", "name()", "local-name()", "§word§", "normalize-space()"),
            (
                *(
                    "upper-case(§string§)",
                    "lower-case(§string§)",
                    "concat(§string§, @n)",
                    "string-join(§texts§, '-')",
                    "string((§texts§)[1])",
                ),
                *(
                    "substring-before(§string§, §word§)",
                    "substring-after(§string§, §word§)",
                    "string(§test§)",
                ),
                *("(if (§test§) then §string§ else 'no')", "(§string§ || count(*))"),
            ),
            ("substring(§string§, 2)", "translate(§string§, 'x', 'z')"),
        )
