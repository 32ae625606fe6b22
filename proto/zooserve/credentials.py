"""Checks keys and loads TLS files, for clients and servers. No error repeats a secret."""

import ssl
from pathlib import Path
from typing import NoReturn

from zooserve.errors import InvalidInput


def check_key(key: str, name: str) -> str:
    """A key travels in a header, which holds only printable ASCII and loses outer spaces."""
    if not (key and key.isascii() and key.isprintable() and key == key.strip()):
        raise InvalidInput(
            f"{name} must be printable ASCII, not empty, and with no space or line break around it"
        )
    return key


def load_authority(context: ssl.SSLContext, authority: Path) -> None:
    try:
        context.load_verify_locations(authority)
    except ssl.SSLError:
        raise InvalidInput(f"{authority} holds no certificate in PEM form") from None
    except OSError as error:
        raise InvalidInput(f"cannot read {authority}: {error.strerror}") from None


def load_identity(context: ssl.SSLContext, certificate: Path, key: Path) -> None:
    def refuse_to_prompt() -> NoReturn:
        raise InvalidInput(f"{key} is encrypted; decrypt it with `openssl pkey`")

    # OpenSSL does not say which of the two files it dislikes, so try the certificate alone first.
    load_authority(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), certificate)
    try:
        context.load_cert_chain(certificate, key, refuse_to_prompt)
    except ssl.SSLError as error:
        if not error.reason:
            raise InvalidInput(f"{key} holds no private key in PEM form") from None
        reason = error.reason.lower().replace("_", " ")
        raise InvalidInput(f"cannot use the key {key} with {certificate}: {reason}") from None
    except OSError as error:
        raise InvalidInput(f"cannot read {key}: {error.strerror}") from None
