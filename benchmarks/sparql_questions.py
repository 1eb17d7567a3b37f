"""The questions that the SPARQL benchmark asks. Each `$name` is drawn afresh for every request."""

from benchmarks.corpus import CAMERA_LABELS, COMMON_WORDS, EVENT_LABELS, RARE_WORDS, programme_id

PREFIXES = """PREFIX tocai: <urn:tocai:ns#> PREFIX ma: <http://www.w3.org/ns/ma-ont#>
PREFIX dcterms: <http://purl.org/dc/terms/> PREFIX dc: <http://purl.org/dc/elements/1.1/>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
"""


def constants(chance, programmes, base):
    """Limits fall between the corpus's steps, so that no answer hangs on how a store rounds."""
    level, time = round(chance.uniform(-13, -11), 1) + 0.05, chance.randrange(100, 3400) + 0.01
    id = programme_id(chance.randrange(programmes))
    return {
        "early": f"{chance.randrange(6000) / 100 + 0.005:.3f}",
        "gap": f"{chance.randrange(400, 600) / 100 + 0.005:.3f}",
        "low": f"{level:.2f}",
        "high": f"{level + 0.2:.2f}",
        "long": f"{chance.randrange(200, 260) + 0.01:.2f}",
        "time": f"{time:.2f}",
        "soon": f"{time + 1:.2f}",
        "later": f"{time + 120:.2f}",
        "word": chance.choice(RARE_WORDS[100:1000]),
        "label": chance.choice(list(EVENT_LABELS)),
        "move": chance.choice(list(CAMERA_LABELS)[1:]),
        "sure": f"{chance.randrange(900, 990) / 1000 + 0.0005:.4f}",
        "rise": f"{chance.randrange(110, 150) / 10 + 0.05:.2f}",
        "place": chance.choice(RARE_WORDS[:50]).title(),
        "year": chance.randrange(1970, 2020),
        "subject": chance.choice(COMMON_WORDS[6:]),
        "id": id,
        "programme": f"<{base}{id}>",
    }


# What any request costs: the client, loopback, and reading the query.
FLOOR = {"an empty answer": 'SELECT ?shot WHERE { ?shot a tocai:Shot ; tocai:label "no $word" }'}

COMMON = {
    "flagship": """SELECT ?goal ?start (MAX(?level) AS ?lufs) WHERE {
        ?goal a tocai:Event ; tocai:label "goal" ; tocai:start ?start ; tocai:nearPeak/tocai:loudness ?level
        FILTER(?start > $early) } GROUP BY ?goal ?start ORDER BY DESC(?lufs)""",
    "goal-peak join": """SELECT ?goal ?peak WHERE {
        ?goal a tocai:Event ; tocai:label "goal" ; ma:isFragmentOf ?p ; tocai:start ?gs ; tocai:end ?ge .
        ?peak a tocai:LoudnessPeak ; ma:isFragmentOf ?p ; tocai:start ?ps ; tocai:end ?pe
        FILTER(?ps <= ?ge + $gap && ?pe >= ?gs - $gap) }""",
    "top 10": """SELECT ?shot ?level WHERE { ?shot a tocai:Shot ; tocai:loudness ?level ; tocai:start ?start
        FILTER(?start > $early) } ORDER BY DESC(?level) ?start LIMIT 10""",
    "numeric range": """SELECT ?shot ?level WHERE { ?shot a tocai:Shot ; tocai:loudness ?level
        FILTER(?level > $low && ?level < $high) }""",
    "long dialogues": """SELECT ?scene ?length WHERE {
        ?scene a tocai:Scene ; tocai:label "dialogue" ; tocai:duration ?length FILTER(?length > $long) }""",
    "time window": """SELECT ?shot ?start ?end WHERE {
        ?shot a tocai:Shot ; ma:isFragmentOf $programme ; tocai:start ?start ; tocai:end ?end
        FILTER(?end > $time && ?start < $later) } ORDER BY ?start""",
    "text": """SELECT ?segment ?text WHERE { ?segment tocai:text ?text
        FILTER(CONTAINS(LCASE(?text), "$word")) }""",
    "count by group": """SELECT ?label (COUNT(?event) AS ?n) WHERE {
        ?event a tocai:Event ; tocai:label ?label ; tocai:start ?start FILTER(?start > $early) }
        GROUP BY ?label""",
    "stored link with a filter": """SELECT ?event ?peak WHERE { ?event a tocai:Event ; tocai:label "$label" ;
        tocai:nearPeak ?peak . ?peak tocai:rise ?rise FILTER(?rise > $rise) }""",
    "label with a range": """SELECT ?move ?start WHERE { ?move a tocai:CameraMove ; tocai:label "$move" ;
        tocai:start ?start FILTER(?start > $time && ?start < $later) }""",
    "count by label": """SELECT ?label (COUNT(?move) AS ?n) WHERE { ?move a tocai:CameraMove ;
        tocai:label ?label } GROUP BY ?label""",
}

OTHERS = {
    "window in all programmes": """SELECT ?shot ?start WHERE { ?shot a tocai:Shot ; tocai:start ?start
        FILTER(?start >= $time && ?start < $soon) }""",
    "join in a GRAPH": """SELECT ?goal (MAX(?level) AS ?lufs) WHERE { GRAPH ?g {
        ?goal a tocai:Event ; tocai:label "penalty" ; tocai:start ?gs ; tocai:end ?ge .
        ?peak a tocai:LoudnessPeak ; tocai:start ?ps ; tocai:end ?pe ; tocai:loudness ?level
        FILTER(?ps <= ?ge + $gap && ?pe >= ?gs - $gap) } } GROUP BY ?goal""",
    "OPTIONAL": """SELECT ?event ?level WHERE { ?event a tocai:Event ; tocai:label "$label" ;
        tocai:start ?start
        OPTIONAL { ?event tocai:nearPeak ?peak . ?peak tocai:loudness ?level }
        FILTER(?start > $time && ?start < $later) }""",
    "NOT EXISTS": """SELECT (COUNT(*) AS ?n) WHERE { ?goal a tocai:Event ; tocai:label "goal" ;
        tocai:start ?start
        FILTER(?start > $early) FILTER NOT EXISTS { ?goal tocai:nearPeak ?peak } }""",
    "REGEX": """SELECT ?event WHERE { ?event a tocai:Event ; tocai:text ?text
        FILTER(REGEX(?text, "$word", "i")) }""",
    "titles of a decade": """SELECT ?title (COUNT(?goal) AS ?n) WHERE { ?p dcterms:title ?title ;
        tocai:year ?year .
        ?goal ma:isFragmentOf ?p ; a tocai:Event ; tocai:label "goal"
        FILTER(?year >= $year && ?year < $year + 10) } GROUP BY ?title""",
    "shots a programme": """SELECT ?p (COUNT(?shot) AS ?n) WHERE {
        ?shot a tocai:Shot ; ma:isFragmentOf ?p ; tocai:start ?start FILTER(?start > $early) } GROUP BY ?p""",
    "mean by scene type": """SELECT ?label (ROUND(AVG(?length)) AS ?mean) WHERE {
        ?scene a tocai:Scene ; tocai:label ?label ; tocai:duration ?length
        FILTER(?length > $gap) } GROUP BY ?label""",
    "shots of penalties": """SELECT ?event ?shot WHERE { ?event a tocai:Event ; tocai:label "penalty" ;
        tocai:overlaps ?shot . ?shot a tocai:Shot ; tocai:loudness ?level FILTER(?level > $low - 8.0) }""",
    "goals by subject": """SELECT ?goal ?start WHERE { ?goal a tocai:Event ; tocai:label "goal" ;
        tocai:start ?start ; ma:isFragmentOf ?p . ?p dc:subject "$subject" FILTER(?start > $early) }""",
    "top 10 of any kind": """SELECT ?segment ?level WHERE { ?segment tocai:loudness ?level ;
        tocai:start ?start
        FILTER(?start > $early) } ORDER BY DESC(?level) ?start LIMIT 10""",
    "UNION": """SELECT ?segment WHERE { { ?segment a tocai:Event ; tocai:label "goal" } UNION
        { ?segment a tocai:LoudnessPeak } ?segment ma:isFragmentOf $programme }""",
    "all about a programme": "SELECT ?p ?o WHERE { $programme ?p ?o FILTER(isIRI(?o)) }",
    "sure dissolves": """SELECT ?t ?sure WHERE { ?t a tocai:Transition ; tocai:label "dissolve" ;
        tocai:confidence ?sure FILTER(?sure > $sure) }""",
    "said in a place": """SELECT ?line ?start WHERE { ?p dcterms:spatial/rdfs:label "$place" .
        ?line ma:isFragmentOf ?p ; tocai:label "caption" ; tocai:start ?start ; tocai:text ?text
        FILTER(CONTAINS(?text, "$subject")) }""",
    "fastest moves": """SELECT ?speed ?start WHERE { ?move tocai:label "$move" ; tocai:speed ?speed ;
        tocai:start ?start FILTER(?start > $early) } ORDER BY DESC(?speed) ?start LIMIT 20""",
    "shots of long scenes": """SELECT ?scene (COUNT(?shot) AS ?n) WHERE { ?shot tocai:parent ?scene .
        ?scene tocai:duration ?length FILTER(?length > $long) } GROUP BY ?scene""",
    "fades by year": """SELECT ?year (COUNT(?t) AS ?n) WHERE { ?t a tocai:Transition ; tocai:label "fade" ;
        ma:isFragmentOf ?p . ?p tocai:year ?year FILTER(?year >= $year) } GROUP BY ?year""",
    "events in quiet shots": """SELECT ?event ?shot ?level WHERE { ?event a tocai:Event ;
        tocai:label "$label" ; tocai:overlaps ?shot . ?shot a tocai:Shot ; tocai:loudness ?level
        FILTER(?level < $low - 16.0) }""",
    "scenes of a length": """SELECT ?scene ?length WHERE { ?scene a tocai:Scene ; tocai:label "action" ;
        tocai:duration ?length FILTER(?length > $early && ?length < $early + 10.0) }""",
    "sure transitions by label": """SELECT ?label (COUNT(*) AS ?n) WHERE { ?t a tocai:Transition ;
        tocai:label ?label ; tocai:confidence ?sure FILTER(?sure > $sure) } GROUP BY ?label""",
    "ten longest shots": """SELECT ?shot ?length WHERE { ?shot a tocai:Shot ; tocai:duration ?length
        FILTER(?length < $early + 10.0) } ORDER BY DESC(?length) ?shot LIMIT 10""",
    "labels in a window": """SELECT ?segment ?label ?start WHERE { ?segment ma:isFragmentOf $programme ;
        tocai:label ?label ; tocai:start ?start FILTER(?start >= $time && ?start <= $later) }
        ORDER BY ?start""",
    "events of a year": """SELECT ?title ?event ?start WHERE { ?p tocai:year $year ; dcterms:title ?title .
        ?event ma:isFragmentOf ?p ; a tocai:Event ; tocai:label "$label" ; tocai:start ?start }""",
    "a programme's scene types": """SELECT ?label (COUNT(?scene) AS ?n) (MAX(?length) AS ?longest) WHERE {
        ?scene a tocai:Scene ; ma:isFragmentOf $programme ; tocai:label ?label ; tocai:duration ?length }
        GROUP BY ?label""",
    "programmes on a subject": """SELECT ?p ?title ?year WHERE { ?p dc:subject "$subject" ;
        dcterms:title ?title ; tocai:year ?year FILTER(?year >= $year) } ORDER BY ?year""",
    "most peaks": """SELECT ?p (COUNT(?peak) AS ?n) WHERE { ?peak a tocai:LoudnessPeak ; ma:isFragmentOf ?p ;
        tocai:rise ?rise FILTER(?rise > $rise) } GROUP BY ?p ORDER BY DESC(?n) ?p LIMIT 10""",
    "scenes that mention": """SELECT ?scene ?label ?text WHERE { ?scene a tocai:Scene ; tocai:label ?label ;
        tocai:text ?text FILTER(CONTAINS(?text, "$word")) }""",
}

# Nothing is tuned on these.
UNTUNED = {
    "unsure events at a peak": """SELECT ?event ?peak ?sure WHERE { ?event a tocai:Event ;
        tocai:label "$label" ; tocai:confidence ?sure ; tocai:nearPeak ?peak FILTER(?sure < $sure - 0.3) }""",
    "long fades": """SELECT ?fade ?start WHERE { ?fade a tocai:Transition ; tocai:label "fade" ;
        tocai:start ?start ; tocai:duration ?length FILTER(?length > 0.5 && ?start < $early + 200.0) }""",
    "late events by label": """SELECT ?label (COUNT(*) AS ?n) WHERE { ?event a tocai:Event ;
        tocai:label ?label ; tocai:end ?end FILTER(?end > $time) } GROUP BY ?label ORDER BY DESC(?n)""",
    "ten quietest scenes": """SELECT ?scene ?level WHERE { ?scene a tocai:Scene ; tocai:loudness ?level ;
        tocai:duration ?length FILTER(?length > $early) } ORDER BY ?level ?scene LIMIT 10""",
    "said in a window": """SELECT ?start ?text WHERE { ?line ma:isFragmentOf $programme ; tocai:text ?text ;
        tocai:start ?start ; tocai:end ?end FILTER(?end > $time && ?start < $later) } ORDER BY ?start""",
    "loud peaks with titles": """SELECT ?title ?peak ?level WHERE { ?peak a tocai:LoudnessPeak ;
        tocai:loudness ?level ; ma:isFragmentOf ?p . ?p dcterms:title ?title FILTER(?level > $low + 4.0) }""",
    "moves in a place": """SELECT ?p (COUNT(?move) AS ?n) WHERE { ?p dcterms:spatial ?place .
        ?place rdfs:label "$place" . ?move ma:isFragmentOf ?p ; a tocai:CameraMove ; tocai:label "$move" }
        GROUP BY ?p""",
    "a programme's colours": """SELECT ?colour (COUNT(?shot) AS ?n) WHERE { ?shot a tocai:Shot ;
        ma:isFragmentOf $programme ; tocai:colour ?colour } GROUP BY ?colour""",
    "scenes of events": """SELECT ?event ?label WHERE { ?event a tocai:Event ; tocai:label "$label" ;
        tocai:start ?start ; tocai:overlaps ?shot . ?shot tocai:parent ?scene . ?scene tocai:label ?label
        FILTER(?start > $time && ?start < $later) }""",
    "open programmes": """SELECT ?title ?length WHERE { ?p a tocai:Programme ; tocai:openRights true ;
        tocai:year ?year ; dcterms:title ?title ; ma:duration ?length FILTER(?year <= $year) }""",
}

# The first page of a search, and the SPARQL that gives the same segments.
SEARCHES = {
    "flagship": (
        "kind=event&label=goal&near=peak&start=$time&order=start&limit=50",
        """SELECT DISTINCT ?segment ?key WHERE { ?segment a tocai:Event ; tocai:label "goal" ;
        tocai:start ?key ;
        tocai:end ?end ; tocai:nearPeak ?peak FILTER(?end > $time) } ORDER BY ?key LIMIT 50""",
    ),
    "goal-peak join": (
        "kind=event&label=goal&near=peak&within=$gap&order=start&limit=50",
        """SELECT DISTINCT ?goal ?key WHERE {
        ?goal a tocai:Event ; tocai:label "goal" ; ma:isFragmentOf ?p ; tocai:start ?key ; tocai:end ?ge .
        ?peak a tocai:LoudnessPeak ; ma:isFragmentOf ?p ; tocai:start ?ps ; tocai:end ?pe
        FILTER(?ps <= ?ge + $gap && ?pe >= ?key - $gap) } ORDER BY ?key LIMIT 50""",
    ),
    "top 10": (
        "kind=shot&max_loudness=$low&order=-loudness&limit=10",
        """SELECT ?segment ?key WHERE { ?segment a tocai:Shot ; tocai:loudness ?key FILTER(?key <= $low) }
        ORDER BY DESC(?key) LIMIT 10""",
    ),
    "numeric range": (
        "kind=shot&min_loudness=$low&max_loudness=$high&order=start&limit=50",
        """SELECT ?segment ?key WHERE { ?segment a tocai:Shot ; tocai:loudness ?level ; tocai:start ?key
        FILTER(?level >= $low && ?level <= $high) } ORDER BY ?key LIMIT 50""",
    ),
    "long dialogues": (
        "kind=scene&label=dialogue&min_duration=$long&order=start&limit=50",
        """SELECT ?segment ?key WHERE { ?segment a tocai:Scene ; tocai:label "dialogue" ;
        tocai:duration ?length ;
        tocai:start ?key FILTER(?length >= $long) } ORDER BY ?key LIMIT 50""",
    ),
    "time window": (
        "kind=shot&description=$id&start=$time&end=$later&order=start&limit=50",
        """SELECT ?segment ?key WHERE { ?segment a tocai:Shot ; ma:isFragmentOf $programme ;
        tocai:start ?key ;
        tocai:end ?end FILTER(?end > $time && ?key < $later) } ORDER BY ?key LIMIT 50""",
    ),
    "text": (
        "text=%22$word%22&order=start&limit=50",
        """SELECT ?segment ?key WHERE { ?segment tocai:text ?text ; tocai:start ?key
        FILTER(CONTAINS(LCASE(?text), "$word")) } ORDER BY ?key LIMIT 50""",
    ),
    "count by group": (
        "kind=event&year_from=$year&facets=true&limit=0",
        """SELECT ?label (COUNT(?event) AS ?key) WHERE { ?event a tocai:Event ; tocai:label ?label ;
        ma:isFragmentOf ?p . ?p tocai:year ?year FILTER(?year >= $year) } GROUP BY ?label ORDER BY ?key""",
    ),
}
