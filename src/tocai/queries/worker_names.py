"""What the workers of each language hold. Naming them here imports neither engine."""

WORKERS = {
    "sparql": "tocai.queries.sparql.sql.worker:SqlWorker",
    "xpath": "tocai.queries.xpath.runner:XPathRunner",
}
