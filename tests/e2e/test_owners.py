"""Owners, groups and attributes are what they are outside, or belay says that they are not."""

import os
import tarfile

from harness import ORDINARY_UID, PYTHON, STRANGER_UID, as_root, as_user, both_backends
from matrix.machines import CONTROL, DOCKER, LANDLOCK, NAMESPACE, NAMESPACE_STRICT, on

TEAM = 4250


def call_as_member(world, words):
    world.sh(f"chown -Rh --from=0:0 {ORDINARY_UID}:{ORDINARY_UID} {world.root}")
    ids = [f"--reuid={ORDINARY_UID}", f"--regid={ORDINARY_UID}", f"--groups={TEAM}"]
    return world.call(["setpriv", *ids, *words])


def run_as_member(world, command, *options):
    return call_as_member(world, world.command_line(command, *options))


@as_root
@both_backends
def test_a_shared_project_shows_its_owners_and_keeps_its_groups(world):
    os.chown(world.write("theirs"), STRANGER_UID, TEAM)
    os.chown(world.write("sub/mine", "one"), ORDINARY_UID, TEAM)
    (world.project / "link").symlink_to(world.project / "theirs")
    script = f"""set -e; cd sub; sed -i s/one/two/ mine; cp -a mine copy; touch new; chgrp {TEAM} new; id -G
        stat -L -c %u:%g ../theirs ../link - /proc/self/fd/0 / <../theirs; find .. -name theirs -printf '%U:%G\\n'"""
    assert run_as_member(world, script).ok().stdout.splitlines() == [
        f"{ORDINARY_UID} {TEAM}", *[f"{STRANGER_UID}:{TEAM}"] * 4, "0:0", f"{STRANGER_UID}:{TEAM}"]
    assert [path.stat().st_gid for path in (world.project / "sub").iterdir()] == [TEAM] * 3


@as_root
def test_undo_says_when_it_cannot_give_a_file_back_to_its_owner(world):
    os.chown(world.write("theirs", "one"), STRANGER_UID, TEAM)
    run_as_member(world, "rm -f theirs").ok()
    assert "1 file now belongs to you" in call_as_member(world, ["belay", "undo", "--yes"]).ok().stderr


@as_root
def test_a_group_that_is_lost_deeper_down_is_reported(world):
    os.chown(world.write("sub/mine", "one"), ORDINARY_UID, TEAM)
    assert "lost its group" in run_as_member(world, "sed -i s/one/two/ sub/mine", "--backend", "namespace").stderr


@as_root
@both_backends
def test_a_users_backup_records_the_true_owners(world):
    theirs = world.write("data/deep/theirs")
    os.chown(theirs, STRANGER_UID, TEAM)
    everyone = 0xFFFFFFFF
    entries = (1, 6, everyone), (2, 4, 4244), (4, 4, everyone), (16, 4, everyone), (32, 4, everyone)
    os.setxattr(theirs, "system.posix_acl_access", b"\2\0\0\0" + b"".join(
        bytes([tag, 0, rights, 0]) + who.to_bytes(4, "little") for tag, rights, who in entries))
    run_as_member(world, f"tar --acls -cf {world.outside}/1.tar data", "--append-only", world.outside).ok()
    with tarfile.open(world.outside / "1.tar") as archive:
        member = archive.getmember("data/deep/theirs")
    assert (member.uid, member.gid) == (STRANGER_UID, TEAM)
    assert "user:4244:r--" in member.pax_headers["SCHILY.acl.access"]


@as_root
@both_backends
def test_roots_backup_names_the_attributes_that_it_cannot_see(world):
    backup = f"tar --xattrs --xattrs-include='*' -cf {world.outside}/$$-$RANDOM.tar data"
    file = world.write("data/file")
    assert world.run(backup, "--append-only", world.outside).ok().stderr == ""
    os.setxattr(file, "trusted.note", b"kept")
    assert "data/file" in world.run(backup, "--append-only", world.outside).stderr


BECOME_STRANGER = f"""
import os, socket
os.setgroups([{TEAM}]); os.setgid({STRANGER_UID}); os.setuid({STRANGER_UID})
os.execv("{PYTHON}", ["python3", "-Sc", '''
import os, socket, sys
os.mkdir("open/folder")
open("open/old", "w").close()
server = socket.socket(socket.AF_UNIX); server.bind("open/socket"); server.listen()
socket.socket(socket.AF_UNIX).connect("open/socket")
socket.create_connection((web := socket.create_server(("127.0.0.1", 0))).getsockname())
try: open("roots", "w")
except PermissionError: print("refused")
'''])
"""


@as_root
@on(CONTROL, NAMESPACE, NAMESPACE_STRICT, LANDLOCK, DOCKER)
def test_root_becomes_another_user(world, machine):
    world.root.chmod(0o755)
    old = world.write("open/old", "text", mode=0o660)
    os.chown(old, 0, TEAM)
    old.parent.chmod(0o777)
    assert machine.run(world, [PYTHON, "-Sc", BECOME_STRANGER]).ok().stdout == "refused\n"
    assert [(old.parent / name).stat().st_uid for name in ("folder", "socket")] == [STRANGER_UID] * 2
    if machine is not CONTROL:
        world.belay("undo", "--yes").ok()
        assert old.read_text() == "text" and os.listdir(old.parent) == ["old"]


@as_user
@on(CONTROL, NAMESPACE, LANDLOCK)
def test_a_user_is_refused_other_ids_in_the_usual_words(world, machine):
    program = "import os; os.setreuid(-1, os.getuid()); os.setgid(os.getgid()); print('own'); os.setreuid(1, 1)"
    ran = machine.run(world, [PYTHON, "-Sc", program])
    assert ran.stdout == "own\n" and "PermissionError" in ran.stderr
