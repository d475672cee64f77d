"""Operation keys. The server keeps them for good, so a change to how they are spelt would send everything again."""

import hashlib
import re
from urllib.parse import quote

from pydantic_ai import UserError

_LONGEST_KEY = 200


def name_of(value: object, what: str) -> str:
    """Returns a job or an occasion as text, unless it is plainly not the same from one run to the next."""
    if isinstance(value, bool) or not isinstance(value, str | int) or not str(value).strip():
        raise UserError(f"The {what} is {value!r}. Give text or a whole number that names it, such as 'ticket 42'.")
    if re.search(r" at 0x[0-9a-fA-F]+>", str(value)):
        raise UserError(f"The {what} {value!r} holds an object's address, which changes. Use one of its ids.")
    return str(value)


def operation_key(action: str, job: str, occasion: str | None) -> str:
    parts = [action, job] if occasion is None else [action, job, occasion]
    key = "/".join(quote(part, safe=" #+,:=@") for part in parts)
    if len(key) <= _LONGEST_KEY:
        return key
    # Quoting leaves no "!", so no short key can be mistaken for a long one.
    digest = "!" + hashlib.sha256(key.encode()).hexdigest()
    return key[: _LONGEST_KEY - len(digest)] + digest
