"""A lease that a test records findings in, reviews and revises."""

from postil.application.client.local import LocalLibrary
from tests.support.notes import Draft

FIELDS = [
    {"name": "law", "type": "text", "description": "Whose law governs?"},
    {"name": "expires", "type": "date"},
    {"name": "cap", "type": "number", "unit": "USD"},
    {"name": "parties", "type": "text", "many": True},
]
LEASE = """# Lease

1. Acme lets the shop to Birch.

2. This lease ends on 31 March 2027.

3. The Tenant’s liability is capped at **USD 250,000**.

4. The law of Ohio governs.
"""


class Lease(Draft):
    def __init__(self, client, text=LEASE):
        super().__init__(client, text)
        self.library = LocalLibrary.of_owner(client.store)
        client.call("define_fields", fields=FIELDS)

    def item(self, field, value, *quotes, **more):
        evidence = [{"quote": quote} for quote in quotes]
        return {"document_id": self.id, "field": field, "value": value, "evidence": evidence, **more}

    def record(self, field, value, *quotes, **more):
        (result,) = self.client.call("record_findings", findings=[self.item(field, value, *quotes, **more)])["results"]
        return result

    def review(self, field, action, **more):
        return self.library.review_finding(self.id, field, action, **more)

    def cells(self, detail="full"):
        (row,) = self.client.call("get_findings", document_ids=[self.id], detail=detail)["rows"]
        return row["cells"]

    @property
    def statuses(self):
        return {name: cell["status"] for name, cell in self.cells("brief").items() if cell["status"] != "pending"}
