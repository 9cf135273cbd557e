from postil.application.operations import OPERATIONS


def test_the_prompt_walks_through_a_review(idle):
    (message,) = idle.ask("get_prompt", "review_collection", {"collection": "leases", "questions": "Rent?"}).messages
    text = message.content.text
    named = {tool for tool in OPERATIONS if tool in text}
    assert {"define_fields", "knowledge-search", "record_findings", "get_findings", "knowledge-table"} <= named
    assert text.index("get_findings without `status`") < text.index("`workbook_url`")
    assert '"leases"' in text and text.endswith("Rent?")
