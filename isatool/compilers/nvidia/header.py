"""What the compiler reported, above the code, in the words that cuobjdump and ptxas use for it."""


def with_header(code: str, name: str, architecture: str, figures: list[str]) -> str:
    report = f"\t// {', '.join(figures)}\n" if figures else ""
    return f"\tFunction : {name}\n\t.target\t{architecture}\n{report}{code.rstrip()}\n"
