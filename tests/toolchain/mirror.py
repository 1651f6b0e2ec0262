"""A small signed Debian archive, served on loopback."""

import bz2
import gzip
import hashlib
import io
import lzma
import tarfile
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pysequoia

LIB = "usr/lib/x86_64-linux-gnu"


class Link(str):
    """The target of a symbolic link, in place of a file's contents."""


def make_deb(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:xz", preset=0) as tar:
        for name, contents in files.items() if isinstance(files, dict) else files:
            member = tarfile.TarInfo(name if name.startswith("/") else f"./{name}")
            if isinstance(contents, Link):
                member.type, member.linkname = tarfile.SYMTYPE, contents
                tar.addfile(member)
            else:
                member.size = len(contents)
                tar.addfile(member, io.BytesIO(contents))
    deb = b"!<arch>\n"
    for name, part in (("debian-binary", b"2.0\n"), ("data.tar.xz", data.getvalue())):
        deb += (
            f"{name:<16}{0:<12}{0:<6}{0:<6}{644:<8}{len(part):<10}`\n".encode()
            + part
            + b"\n" * (len(part) % 2)
        )
    return deb


def new_key():
    return pysequoia.Tsk.generate("Test archive <archive@example.invalid>")


class Mirror:
    def __init__(self, key):
        self.key = key
        self.suites = {}
        self.files = {}
        self.requests = []
        self.intercept = lambda path, handler: False
        """Returns True when it has answered the request itself."""
        mirror = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                # As a proxy, it is asked for whole addresses.
                path = urlsplit(self.path).path.removeprefix("/debian/")
                mirror.requests.append(path)
                if not mirror.intercept(path, self):
                    self.answer(mirror.files.get(path))

            def answer(self, body, cut_at=None):
                self.send_response(404 if body is None else 200)
                self.send_header("Content-Length", str(len(body or b"")))
                self.end_headers()
                self.wfile.write((body or b"")[:cut_at])
                return True

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}/debian"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def add(self, suite, name, version, files, depends="", **more):
        """The version that it replaces leaves the archive."""
        deb, path = make_deb(files), f"pool/{suite}/{name}_{version}.deb"
        packages = self.suites.setdefault(suite, {})
        if name in packages:
            del self.files[packages[name][0]]
        self.files[path] = deb
        fields = {"Package": name, "Version": version, "Depends": depends, "Filename": path}
        fields |= more | {"Size": len(deb), "SHA256": hashlib.sha256(deb).hexdigest()}
        packages[name] = (path, "".join(f"{field}: {value}\n" for field, value in fields.items() if value))

    def add_keyring(self, suite, *keys):
        keyring = b"".join(bytes(key.extract_certificate()) for key in keys)
        self.add(
            suite, "debian-archive-keyring", "1", {"usr/share/keyrings/debian-archive-keyring.gpg": keyring}
        )

    def add_mesa(self, suite, version, depends="libc6 (>= 2.17), libllvm15, libtest1, python3:any", links=""):
        files = {
            f"{LIB}/libvulkan_intel.so": f"ANV {version}{links}".encode(),
            f"{LIB}/libvulkan_lvp.so": b"lavapipe",
            "usr/share/vulkan/icd.d/intel_icd.json": b'{"ICD": {"library_path": "/libvulkan_intel.so"}}',
            "usr/share/vulkan/icd.d/lvp_icd.json": b'{"ICD": {"library_path": "libvulkan_lvp.so"}}',
        }
        self.add(suite, "mesa-vulkan-drivers", version, files, depends)

    def publish(self, suite, key=None, extra="", suffix=".xz", detached=False):
        compress = {
            ".xz": partial(lzma.compress, preset=0),
            ".gz": gzip.compress,
            ".bz2": bz2.compress,
            "": bytes,
        }
        index = compress[suffix]("\n".join(entry for _, entry in self.suites[suite].values()).encode())
        release = (
            f"Codename: {suite}\nAcquire-By-Hash: yes\n{extra}SHA256:\n"
            f" {hashlib.sha256(index).hexdigest()} {len(index)} main/binary-amd64/Packages{suffix}\n"
        )
        self.files[f"dists/{suite}/main/binary-amd64/Packages{suffix}"] = index
        if detached:
            self.files.pop(f"dists/{suite}/InRelease", None)
            self.files[f"dists/{suite}/Release"] = release.encode()
            self.files[f"dists/{suite}/Release.gpg"] = b"".join(
                pysequoia.sign(
                    each.signer(), release.encode(), mode=pysequoia.SignatureMode.DETACHED, armor=False
                )
                for each in (new_key(), self.key)
            )
        else:
            self.files[f"dists/{suite}/InRelease"] = pysequoia.sign(
                (key or self.key).signer(), release.encode(), mode=pysequoia.SignatureMode.CLEAR
            )

    def downloads(self):
        """The names of the packages that were asked for, but for the keyring."""
        names = (path.rpartition("/")[2].partition("_")[0] for path in self.requests if path.endswith(".deb"))
        return sorted(name for name in names if name != "debian-archive-keyring")


def debian_in_small(key):
    mirror = Mirror(key)
    for age, (suite, mesa) in enumerate({"bookworm": "22.3.6", "trixie": "25.0.7", "sid": "26.2.6"}.items()):
        mirror.add_keyring(suite, key)
        libc = {f"{LIB}/libc.so.6": suite.encode(), f"{LIB}/ld-linux-x86-64.so.2": b""}
        mirror.add(suite, "libc6", f"2.{90 + age}-1", libc)
        library = {f"{LIB}/libtest.so.1.{age}": b"test", f"{LIB}/libtest.so.1": Link(f"libtest.so.1.{age}")}
        mirror.add(suite, "libtest1", f"1.{age}-1", library, "libc6")
        mirror.add(suite, "libllvm15", "1:15.0.6-4", {f"{LIB}/libLLVM-15.so.1": b"LLVM"})
        mirror.add_mesa(suite, f"{mesa}-1")
    mirror.add_mesa("trixie-backports", "26.1.6-1~bpo13+1")
    for suite in mirror.suites:
        mirror.publish(suite)
    return mirror
