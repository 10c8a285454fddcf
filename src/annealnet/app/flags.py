"""The workflow's messages name the command line's flags. The page has controls in their place."""

import re

_ADVICE = re.compile(
    r"(?<=\.) (Pass|See|Name those to read with) --.*?\.(?=\s|$)"  # a whole sentence
    r"|(?<=\.) [^.]*--[^.]*--[^.]*--[^.]*\.(?=\s|$)"  # one that is mostly flags
    r"|: --.*(?=\.$)"  # a closing list of flags
    r"|（--[^）]*）"  # Chinese names the control, with the flag in brackets
)
_FLAG = re.compile(r"(\b[Pp]ass )?(?<![\w-])--([a-z][a-z-]+)")


def without_flags(message: str) -> str:
    """Drop advice that is only about flags, and write any other as its field, such as “Test sheet”."""

    def field(found: re.Match[str]) -> str:
        verb = {None: "", "Pass ": "Set ", "pass ": "set "}[found[1]]
        return f"{verb}“{found[2].replace('-', ' ').capitalize()}”"

    return _FLAG.sub(field, _ADVICE.sub("", message))
