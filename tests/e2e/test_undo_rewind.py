"""belay rewind, --merge and --dry-run."""

import shutil

import pytest
from harness import both_backends, differences, snapshot
from undo_helpers import assert_sound, begin, contents, did, git, history, make_repository, undo


def rewind(world, *arguments):
    return world.belay("rewind", "--yes", *arguments)


def lines(world, name):
    return (world.project / name).read_text().split()


@both_backends
def test_it_crosses_renames_and_undos_as_one_run(world):
    world.sh("mkdir src; echo one > src/a; echo b > b")
    before = snapshot(world.project)
    first = did(world, "echo two > src/a; rm b")
    did(world, "mv src lib; echo new > lib/c")
    undo(world, first, "--", "b").ok()
    did(world, "rm -r lib")
    undo(world).ok()
    did(world, "rm lib/a; mkdir src; touch src/a; false || true")
    after, runs = snapshot(world.project), len(history(world))

    rewind(world, first).ok()
    assert not differences(before, snapshot(world.project)) and len(history(world)) == runs + 1
    undo(world).ok()
    assert not differences(after, snapshot(world.project))
    rewind(world, first).ok()
    assert not differences(before, snapshot(world.project))


def test_a_folder_that_took_anothers_place_is_known_after_it_was_made_anew(world):
    first = did(world, "mkdir a b; touch a/f")
    before = snapshot(world.project)
    second = did(world, "mv -T a b")
    rewind(world, first).ok()
    world.sh(f"mkdir {world.outside}/{{1,2,3}}")  # These take the inode numbers that have come free.
    undo(world).ok()
    rewind(world, second).ok()
    assert not differences(before, snapshot(world.project))


def test_it_crosses_commits(world):
    make_repository(world)
    head, before = git(world, "rev-parse HEAD"), contents(world.project)
    first = did(world, "echo two > a; git add a")
    for command in ["git commit -qm two", "git checkout -qb topic; git mv a b", "git commit -qm moved; git gc -q"]:
        world.sh("touch -d yesterday .git/index; git status")
        did(world, command)
    assert "revert   .git/" in rewind(world, first).ok().stdout
    assert git(world, "for-each-ref --format='%(objectname)'") == head and contents(world.project) == before
    assert git(world, "status --short") == ""
    undo(world).ok()
    assert git(world, "log --format=%s").split() == ["moved", "two", "one"]
    assert_sound(world)


def test_it_counts_on_a_folders_line_only_what_undo_does(world):
    world.sh("mkdir d")
    run = did(world, "mkdir new; mv d new; touch new/a new/d/b")
    steps = ["  remove   new/ and 1 file in it", "  rename   new/d/ -> d/", "  remove   new/d/b"]
    for preview in rewind(world, "--dry-run", run), world.belay("undo", "--dry-run"):
        assert preview.ok().stdout.splitlines()[1:-1] == steps


def test_it_shows_what_it_will_do_and_spares_the_users_edits(world):
    world.sh("mkdir d; touch d/1 d/2; echo 0 | tee after between plain")
    first = did(world, "echo 1 | tee after between plain; mv d e")
    world.sh("echo mine > between")
    did(world, "echo 2 | tee after between plain; mkdir -p new/er")
    world.sh("echo mine > after")
    edited = snapshot(world.project)

    dry = rewind(world, "--dry-run", first)
    assert dry.stdout.splitlines()[1:-1] == ["  rename   e/ -> d/", "  remove   new/ and 1 file in it", "  revert   plain"]
    assert dry.returncode == 1 and dry.stderr.count("conflict: ") == 2
    assert world.belay("rewind", first).returncode == 125
    terminal = world.terminal(["belay", "rewind", first])
    terminal.expect("Rewind?")
    terminal.send("n\n")
    assert terminal.wait() == 126 and not differences(edited, snapshot(world.project))

    result = rewind(world, first)
    assert result.returncode == 1 and result.stderr.count("conflict: ") == 2
    assert contents(world.project) == {"after": b"mine\n", "between": b"mine\n", "plain": b"0\n", "d/1": b"", "d/2": b""}
    undo(world).ok()
    rewind(world, "--force", first).ok()
    assert lines(world, "after") + lines(world, "between") == ["0", "0"]


@pytest.mark.parametrize("path, expected", [
    ("lib/a", {"lib/a": b"old\n", "lib/b": b"new\n"}),
    ("src/a", {"lib/a": b"old\n", "lib/b": b"new\n"}),
    ("lib", {"src/a": b"old\n", "src/b": b"old\n"}),
])
def test_paths_are_followed_through_renames(world, path, expected):
    world.sh("mkdir src; echo old | tee src/a src/b")
    first = did(world, "echo new | tee src/a src/b other")
    did(world, "mv src lib")
    rewind(world, first, "--", path).ok()
    assert contents(world.project) == {**expected, "other": b"new\n"}


def test_a_gap_in_the_span_is_said_before_anything_changes(world):
    world.sh("echo old | tee f g")
    first, dropped = did(world, "rm f"), did(world, "rm g")
    live = begin(world, "touch live")
    shutil.rmtree(world.state / "belay/runs" / dropped)
    refused = rewind(world, first)
    assert refused.returncode == 1 and f"{dropped} (rm g) has been dropped" in refused.stderr
    assert "is still going" in refused.stderr and list(contents(world.project)) == ["live"]
    assert rewind(world, "--force", first).returncode == 1 and lines(world, "f") == ["old"]
    world.finish(live, "\n").ok()


def test_a_run_that_began_before_the_point_is_named(world):
    long = begin(world, ":", "touch late")
    world.belay("mark", "m").ok()
    world.finish(long, "\n").ok()
    assert "began before that moment" in rewind(world, "m").ok().stderr and (world.project / "late").exists()


def test_a_dry_run_of_undo_only_shows(world):
    world.write("f", "old")
    did(world, "rm f")
    shown = world.belay("undo", "--dry-run").ok()
    assert "restore  f" in shown.stdout and not contents(world.project) and len(history(world)) == 1


def test_merge_takes_back_only_the_runs_lines(world):
    world.sh("seq 9 | tee apart same binary")
    first = did(world, "sed -i 2s/.*/run/ apart same binary; chmod +x apart")
    did(world, "sed -i 8d apart")
    world.sh(r"sed -i 5s/.*/mine/ apart; sed -i 2s/.*/mine/ same; printf '\0' >> binary")
    edited = contents(world.project)
    assert "--merge" in undo(world, "--dry-run").stderr

    result = rewind(world, "--merge", first)
    assert result.returncode == 1 and "same has changed since the run, in the same lines" in result.stderr
    assert contents(world.project) == {**edited, "apart": b"1\n2\n3\n4\nmine\n6\n7\n8\n9\n"}
    assert (world.project / "apart").stat().st_mode & 0o111 == 0
    undo(world).ok()
    assert contents(world.project) == edited
