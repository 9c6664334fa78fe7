"""Names that tell repeated genes and gene sets apart."""


def make_unique(names: list[str]) -> list[str]:
    """The second `TP53` becomes `TP53~2`, which no Ensembl version or real symbol resembles."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    last: dict[str, int] = {}
    unique = []
    for name in names:
        copy = last.get(name, 0) + 1
        while copy > 1 and f"{name}~{copy}" in taken:
            copy += 1
        last[name] = copy
        unique.append(name if copy == 1 else f"{name}~{copy}")
    return unique
