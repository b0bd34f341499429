"""What the real shells offer at the end of a line, with the completions of the build."""

import contextlib
import os
import pty
import select
import shlex
import signal
import time
from pathlib import Path

from commands import TACHO, TIMEOUT_SECONDS, run

SHARE = TACHO.parent / "share"
# In bash and zsh, the first key inserts every match, and the second saves the line and clears it.
INSERT_ALL, SAVE = "\x18a", "\x18s"
BASH_SETUP = r"""
source "$SHARE/bash-completion/completions/tacho"
bind '"\C-xa": insert-completions'
bind -x '"\C-xs": printf "%s\n" "$READLINE_LINE" >>"$HOME/lines"; READLINE_LINE='
PS1=ready
"""
ZSH_SETUP = r"""
fpath=($SHARE/zsh/site-functions $fpath)
autoload compinit && compinit -u -D
_insert_all() { _main_complete; compstate[insert]=all; compstate[list]= }
zle -C insert-all complete-word _insert_all
save() { print -r -- $BUFFER >>$HOME/lines; BUFFER= }
zle -N save
bindkey -e '^Xa' insert-all '^Xs' save
PS1=ready
"""


def type_into(command, home, lines):
    saved = home / "lines"
    saved.write_text("")
    pid, terminal = pty.fork()
    if not pid:
        try:
            os.execvpe(command[0], command, environment(home))
        finally:
            os._exit(127)
    screen = b""

    def wait_until(condition):
        nonlocal screen
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            assert time.monotonic() < deadline, screen
            if select.select([terminal], [], [], 0.005)[0]:
                screen += os.read(terminal, 65536)

    try:
        wait_until(lambda: b"ready" in screen)
        for count, line in enumerate(lines, 1):
            os.write(terminal, (line + INSERT_ALL + SAVE).encode())
            wait_until(lambda count=count: saved.read_text().count("\n") == count)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        os.close(terminal)
    return [
        [] if after == before else shlex.split(after[before.rindex(" ") :])
        for before, after in zip(lines, saved.read_text().splitlines(), strict=True)
    ]


def environment(home):
    path = f"{TACHO.parent}:{os.environ['PATH']}"
    return {"HOME": str(home), "PATH": path, "SHARE": str(SHARE), "TERM": "vt100", "LC_ALL": "C.UTF-8"}


def in_bash(home, lines, before=""):
    (home / "bashrc").write_text(before + BASH_SETUP)
    return type_into(["bash", "--rcfile", str(home / "bashrc"), "-i"], home, lines)


def in_bash_with_its_library(home, lines):
    return in_bash(home, lines, "source /usr/share/bash-completion/bash_completion")


def in_zsh(home, lines):
    (home / ".zshrc").write_text(ZSH_SETUP)
    return type_into(["zsh", "--no-globalrcs", "-i"], home, lines)


def in_fish(home, lines):
    script = (
        "set -p fish_complete_path $SHARE/fish/vendor_completions.d; for line in $argv; complete -C $line; echo @; end"
    )
    result = run("fish", "-c", script, *lines, env=environment(home))
    assert result.stderr == "", result.stderr
    return [[row.split("\t")[0] for row in block.splitlines()] for block in result.stdout.split("@\n")[:-1]]


SHELLS = {"bash": in_bash, "bash-completion": in_bash_with_its_library, "zsh": in_zsh, "fish": in_fish}


def offers(shell, lines):
    """For each line, the set of whole words that its last could become, less any closing = or /."""
    home = Path(".home").absolute()
    home.mkdir(exist_ok=True)
    found = SHELLS[shell](home, list(lines))
    return {line: {word.rstrip("=/") for word in words} for line, words in zip(lines, found, strict=True)}
