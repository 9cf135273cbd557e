VOLATILE = {"download_url"}


def as_far_as(old, new):
    """`new` without the fields that were added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        if "message" in old and _fact(old["message"]) == _fact(new.get("message")):
            new = new | {"message": old["message"]}
        return {key: old[key] if key in VOLATILE else as_far_as(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new


def _fact(message):
    """A message's first sentence. The advice after it may change with the tools."""
    return message and message.partition(". ")[0]
