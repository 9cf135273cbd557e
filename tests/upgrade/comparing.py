VOLATILE = {"download_url"}
# What was left behind can now be listed, so this advice is no longer true.
OLD_ADVICE = "Such text is listed only once it is annotated again; knowledge-diff shows it, with the old labels."
NEW_ADVICE = "Give `not_carried: true` to list them."


def as_far_as(old, new):
    """`new` without the fields that were added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: old[key] if key in VOLATILE else as_far_as(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    if isinstance(new, str):
        return new.replace(NEW_ADVICE, OLD_ADVICE)
    return new
