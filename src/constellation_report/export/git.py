"""Committing to a remote branch without touching the user's working tree, index or branches."""

import os
import re
import subprocess
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from constellation_report.atomic import scratch_folder
from constellation_report.errors import InputError
from constellation_report.project.places import real
from constellation_report.runtime.program import digest

_ANONYMOUS = ("-c", "user.name=constellation-report", "-c", "user.email=")
WHOLE_REPOSITORY = digest("")
"""The publisher that a project is if it is the top folder of the remote's own repository."""


class Blob(NamedTuple):
    """What a commit holds at one path."""

    object_id: str
    mode: str = "100644"


Tree = Mapping[str, Blob]


@dataclass(frozen=True)
class Repository:
    folder: Path

    def run(self, *arguments: str, stdin: str = "", index: Path | None = None) -> str:
        """The output of a git command that has to succeed."""
        result = self._call(arguments, stdin, index)
        if result.returncode:
            raise InputError(
                "git could not finish, and nothing was published. It said:",
                without_password(result.stderr.decode(errors="replace").strip()),
            )
        return result.stdout.decode(errors="surrogateescape")

    def ask(self, *arguments: str) -> str | None:
        """The answer of a git command, or None if it has none."""
        result = self._call(arguments)
        return None if result.returncode else result.stdout.decode(errors="replace").strip()

    def _call(
        self, arguments: Sequence[str], stdin: str = "", index: Path | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                ["git", *arguments],
                cwd=self.folder,
                input=stdin.encode(errors="surrogateescape"),
                env=os.environ | ({"GIT_INDEX_FILE": str(index)} if index else {}),
                capture_output=True,
            )
        except FileNotFoundError as error:
            raise InputError(
                "publishing needs git, which was not found.", "Install it from git-scm.com."
            ) from error


@dataclass(frozen=True)
class RemoteBranch:
    repository: Repository
    remote: str
    address: str
    """The remote's address as it may be shown."""
    name: str
    tip: str
    """The id of its latest commit; empty for a branch that does not exist yet."""
    project: Path
    publisher: str
    """The same whenever this project's folder publishes here. It tells nothing of that folder."""

    def messages(self) -> list[str]:
        """The first line of each commit's message, and an empty one if some were not fetched."""
        if not self.tip:
            return []
        run = self.repository.run
        firsts = run("rev-list", "--max-parents=0", self.tip).split()
        cut_short = any("\nparent " in run("cat-file", "commit", first) for first in firsts)
        lines = run("log", "--no-show-signature", "--format=%s", self.tip, "--").splitlines()
        return lines + [""] * cut_short

    def tree(self) -> Tree:
        if not self.tip:
            return {}
        listing = self.repository.run("ls-tree", "-r", "-z", "--full-tree", self.tip)
        rows = re.findall(r"(\d+) \w+ (\w+)\t([^\0]+)\0", listing)
        return {path: Blob(object_id, mode) for mode, object_id, path in rows}

    def read(self, entry: Blob) -> str:
        return self.repository.run("cat-file", "blob", entry.object_id)

    def store_text(self, text: str) -> Blob:
        return Blob(self.repository.run("hash-object", "-w", "--stdin", stdin=text).strip())

    def store_files(self, files: Mapping[str, Path]) -> Tree:
        paths = "".join(f"{path.resolve()}\n" for path in files.values())
        ids = self.repository.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=paths)
        return dict(zip(files, map(Blob, ids.split()), strict=True))

    def push(self, tree: Tree, message: str, *, drop_history: bool) -> None:
        """Make `tree` the branch's contents. Fails if the branch has moved since it was read."""
        ref = f"refs/heads/{self.name}"
        parent = ["-p", self.tip] if self.tip and not drop_history else []
        force = [f"--force-with-lease={ref}:{self.tip}"] if drop_history else []
        commit = self.repository.run(
            *self._identity(), "commit-tree", *parent, "-m", message, self._store_tree(tree)
        ).strip()
        push = ("push", "--no-follow-tags", *force, "--", self.remote, f"{commit}:{ref}")
        # Files of one name are sorted together, so a wider search for likenesses only takes time.
        self.repository.run("-c", "pack.window=2", *push)

    def _store_tree(self, tree: Tree) -> str:
        rows = "".join(f"{entry.mode} {entry.object_id}\t{path}\0" for path, entry in tree.items())
        with scratch_folder() as scratch:
            index = scratch / "index"
            self.repository.run("update-index", "-z", "--index-info", stdin=rows, index=index)
            return self.repository.run("write-tree", index=index).strip()

    def _identity(self) -> Sequence[str]:
        """Left to guess an author, git would publish the login name and the machine's name."""
        chosen = self.repository.ask("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT")
        return () if chosen else _ANONYMOUS


@contextmanager
def open_branch(project: Path, remote: str, name: str) -> Iterator[RemoteBranch]:
    """Fetch a branch from a remote of the project's repository, or from any address."""
    with scratch_folder() as scratch:
        # The project's own repository knows the remote's credentials, as on GitHub Actions.
        repository = Repository(project)
        if repository.ask("rev-parse", "--git-dir") is None:
            repository = Repository(scratch)
            repository.run("init", "--bare")
        name = name.removeprefix("refs/heads/")
        ref = f"refs/heads/{name}"
        if repository.ask("check-ref-format", ref) is None:
            raise InputError(f"{name} cannot be the name of a branch.", "Choose another --branch.")
        address = repository.ask("remote", "get-url", "--push", "--", remote)
        if address is None:
            address = remote = _address(remote, project)
        listed = repository.run("ls-remote", "--", remote).split()
        tips = dict(zip(listed[1::2], listed[::2], strict=True))
        tip = tips.get(ref, "")
        if tip:
            fetch = ("fetch", "--no-tags", "--no-recurse-submodules", "--", remote, ref)
            # Unpacking would compress every file again.
            repository.run("-c", "fetch.unpackLimit=1", *fetch)
        publisher = _publisher(project, repository, tips.values())
        yield RemoteBranch(
            repository, remote, without_password(address), name, tip, project, publisher
        )


def _publisher(project: Path, repository: Repository, remote_tips: Collection[str]) -> str:
    """A project that the remote itself holds is the same in every clone, as on GitHub Actions.

    An edited one may be a copy that was made, with its `.git`, to start the next study.
    """
    if (
        repository.ask("rev-parse", "--verify", "HEAD") in remote_tips
        and repository.ask("ls-files", "--", ".")
        and repository.ask("--no-optional-locks", "status", "--porcelain", "-uno", "--", ".") == ""
    ):
        return digest(repository.ask("rev-parse", "--show-prefix"))
    # Without the folder's number on its disk, anyone could test a guess at the path.
    return digest(str(real(project)), project.stat().st_ino)


def _address(remote: str, project: Path) -> str:
    if Path(remote).is_dir():
        return str(Path(remote).resolve())
    if ":" not in remote:
        raise InputError(
            f"there is no git remote called {remote} to publish to.",
            "Create a repository on GitHub and give its address with --remote.",
            path=project,
        )
    return remote


def without_password(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]+@", "", text)
