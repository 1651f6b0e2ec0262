"""HTTP downloads of a known size and hash."""

import hashlib
import re
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, wait
from contextlib import suppress

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from isatool.base.errors import EnvironmentFailure
from isatool.base.interruption import interruptible

_CONNECT_AND_READ_SECONDS = (10, 60)
_RETRY = Retry(
    total=3,
    connect=1,
    backoff_factor=0.3,
    status_forcelist=(429, 500, 502, 503, 504),
    respect_retry_after_header=False,
)


class BadDownload(EnvironmentFailure):
    """No answer came, or not the one that the index promised. Another try or mirror may do better."""


class NotFound(BadDownload):
    """The mirror says that it has no such file."""


class Downloader:
    def __init__(self, proxies: dict[str, str], bypass_caches: bool) -> None:
        self._cancelled: Future[bytes] = Future()
        self._proxies = proxies
        self._session = requests.Session()
        self._session.headers["Accept-Encoding"] = "identity"
        if bypass_caches:
            self._session.headers["Cache-Control"] = "no-cache"
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=_RETRY))

    def get(self, url: str, most_bytes: int, advance: Callable[[int], None] = lambda _count: None) -> bytes:
        """Returns as soon as it is cancelled: a read that stalls is left behind in a daemon thread."""
        outcome: Future[bytes] = Future()

        def transfer() -> None:
            try:
                outcome.set_result(self._read(url, most_bytes, advance))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=transfer, daemon=True).start()
        with interruptible(self.cancel):
            wait([outcome, self._cancelled], return_when=FIRST_COMPLETED)
            self._stop_if_cancelled()
        return outcome.result()

    def get_checked(self, url: str, size: int, sha256: str, advance: Callable[[int], None]) -> bytes:
        body = self.get(url, size, advance)
        if hashlib.sha256(body).hexdigest() != sha256:
            raise BadDownload(f"{redacted(url)} does not match its hash in the signed index.")
        return body

    def cancel(self) -> None:
        """Ends the downloads that other threads have under way, and all later ones."""
        with suppress(InvalidStateError):
            self._cancelled.set_result(b"")

    def close(self) -> None:
        self._session.close()

    def _read(self, url: str, most_bytes: int, advance: Callable[[int], None]) -> bytes:
        body = bytearray()
        with self._open(url) as response:
            try:
                for chunk in response.iter_content(1 << 16):
                    self._stop_if_cancelled()
                    body += chunk
                    if len(body) > most_bytes:
                        raise BadDownload(f"{redacted(url)} is larger than it should be.")
                    advance(len(chunk))
            except requests.RequestException as error:
                raise BadDownload(f"The download of {redacted(url)} broke off.") from error
        return bytes(body)

    def _open(self, url: str) -> requests.Response:
        self._stop_if_cancelled()
        try:
            response = self._session.get(
                url, stream=True, timeout=_CONNECT_AND_READ_SECONDS, proxies=dict(self._proxies)
            )
        except (OSError, ValueError) as error:
            raise BadDownload(f"{redacted(url)} cannot be reached: {_root_cause(error)}.") from error
        if not response.ok:
            response.close()
            kind = NotFound if response.status_code in (404, 410) else BadDownload
            raise kind(f"{redacted(url)} gave {response.status_code} {response.reason}.")
        return response

    def _stop_if_cancelled(self) -> None:
        if self._cancelled.done():
            raise EnvironmentFailure("The download was cancelled.")


def redacted(text: str) -> str:
    """Removes the user name and password from any address in the text."""
    return re.sub(r"//[^/\s]*@", "//", text)


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return redacted(str(getattr(error, "strerror", None) or error))
