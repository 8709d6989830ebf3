"""The prompt, through a real pty. The critical removal aims at the scratch home."""

import json
import re
import signal
import termios

import pytest

QUESTION = "[y/N] "


@pytest.fixture
def removal(world):
    """A critical removal that takes effect if it is approved."""
    world.write(world.home / "thesis.tex", "x" * 2048)
    world.write(world.home / "photos/cat.jpg", "x" * 1024)
    return f"rm -rf {world.home}/*"


def ask(world, command, *options, **how):
    terminal = world.terminal(world.command_line(command, "--allow-write", world.home, *options), **how)
    terminal.expect(QUESTION)
    return terminal


def home_is_intact(world):
    return (world.home / "thesis.tex").exists()


def test_it_shows_the_reason_the_command_and_what_the_target_holds(world, removal):
    shown = ask(world, removal).output
    assert "Dangerous rm operation on critical path" in shown
    assert f"$ {removal}" in shown
    assert f"{world.home} holds 2 files, 3 KiB: photos, thesis.tex" in shown


def test_it_counts_every_byte_of_a_command_that_it_cuts_short(world):
    shown = ask(world, "touch a #".ljust(2001, "x"), "--settings", '{"permissions": {"ask": ["Bash(touch *)"]}}').output
    assert "and 1 more byte, not shown" in shown


@pytest.mark.parametrize("keys", ["y\n", "YES\r", "y", "x\x7fy\n"])
def test_yes_runs_it(world, removal, keys):
    terminal = ask(world, removal)
    terminal.send(keys)
    assert terminal.wait() == 0
    assert not home_is_intact(world)


@pytest.mark.parametrize("keys", ["n\n", "n", "\n", "\x04", "yarn\n", "history\n"])
def test_anything_else_refuses(world, removal, keys):
    terminal = ask(world, removal)
    terminal.send(keys)
    assert terminal.wait() == 126
    assert "belay: refused: Dangerous rm operation" in terminal.output
    assert home_is_intact(world)


def test_keys_typed_before_the_question_do_not_answer_it(world, removal):
    argv = world.command_line(removal, "--allow-write", world.home, "--prompt-timeout", "0.3")
    terminal = world.terminal(["bash", "-c", 'read -r; exec "$@"', "-", *argv])
    terminal.send("go\ny\n")
    assert terminal.wait() == 126
    assert home_is_intact(world)


def test_the_answer_is_not_left_for_the_command(world, removal):
    terminal = ask(world, f"{removal}; echo rea''dy; read -r x; echo \"got $x.\"")
    terminal.send("yes\n")
    terminal.expect("ready")
    terminal.send("line\n")
    terminal.expect("got line.")


def test_it_uses_the_terminal_and_leaves_the_streams_alone(world, removal):
    with open(world.write("in", "y\ninput\n")) as source, open(world.outside / "out", "w") as sink:
        terminal = ask(world, f"{removal}; cat", stdin=source, stdout=sink)
    terminal.send("y\n")
    assert terminal.wait() == 0
    assert (world.outside / "out").read_text() == "y\ninput\n"


@pytest.mark.parametrize("mode", ["auto", "bypassPermissions"])
def test_a_two_minute_countdown_is_shown(world, removal, mode):
    terminal = ask(world, removal, "--permission-mode", mode)
    terminal.expect("2:00")
    terminal.expect("1:5")


def test_the_countdown_ends_in_denial(world, removal):
    terminal = ask(world, removal, "--prompt-timeout", "0.2")
    assert terminal.wait() == 126
    assert "timed out" in terminal.output and home_is_intact(world)


def test_any_key_stops_the_countdown(world, removal):
    terminal = ask(world, removal, "--prompt-timeout", "2")
    terminal.send("x")
    with pytest.raises(AssertionError):
        terminal.expect("timed out", timeout=2.5)
    terminal.send("y\n")
    assert terminal.wait() == 0


@pytest.mark.parametrize("options", [["--permission-mode", "default"],
                                     ["--settings", '{"permissions": {"ask": ["Bash(rm *)"]}}']])
def test_asking_modes_and_ask_rules_wait_without_limit(world, removal, options):
    terminal = ask(world, removal, "--prompt-timeout", "0.01", *options)
    terminal.send("y")
    assert terminal.wait() == 0
    assert "countdown" not in terminal.output


def test_three_timeouts_in_a_row_deny_the_sessions_later_prompts(world, removal):
    def run(session):
        terminal = world.terminal(world.command_line(removal, "--prompt-timeout", "0.01"), env=session)
        assert terminal.wait() == 126
        return terminal.output

    one, other = {"BELAY_SESSION_ID": "../one"}, {"CLAUDE_CODE_SESSION_ID": "other"}
    assert QUESTION in run(one) and QUESTION in run(one)
    answered = ask(world, removal, env=one)
    answered.send("n\n")
    answered.wait()
    assert [QUESTION in run(one) for _ in range(4)] == [True, True, True, False]
    assert "three prompts in a row timed out" in run(one)
    assert QUESTION in run(other)


def test_runs_that_share_a_terminal_ask_in_turn(world):
    world.write(".claude/settings.json", {"permissions": {"ask": ["Bash(touch *)"]}})
    terminal = world.terminal(["bash", "-c", "belay -- touch a & belay -- touch b & wait"])
    first = terminal.expect(re.compile(r"\$ touch (.)"))[1]
    terminal.expect(QUESTION)
    terminal.send("y\n")
    terminal.expect("yes")
    terminal.expect(QUESTION)
    terminal.send("n\n")
    terminal.wait()
    assert [path.name for path in world.project.glob("?")] == [first]


def test_no_terminal_is_a_denial(world, removal):
    result = world.run(removal, "--allow-write", world.home, input="y\n")
    assert (result.returncode, result.stdout) == (126, "")
    assert "Dangerous rm operation on critical path" in result.stderr and "no terminal" in result.stderr
    assert home_is_intact(world)


@pytest.mark.parametrize("options", [["--strict"], ["--permission-mode", "dontAsk"]])
def test_some_modes_never_ask(world, removal, options):
    terminal = world.terminal(world.command_line(removal, *options))
    assert terminal.wait() == 126
    assert QUESTION not in terminal.output and "no terminal" not in terminal.output


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_restores_the_terminal_and_is_reported(world, removal, number):
    terminal = ask(world, removal, "--report", "report.json")
    if number == signal.SIGINT:
        terminal.send("\x03")
    else:
        terminal.process.send_signal(number)
    assert terminal.wait() == -number
    assert termios.tcgetattr(terminal.master)[3] & (termios.ECHO | termios.ICANON) == termios.ECHO | termios.ICANON
    assert json.loads((world.project / "report.json").read_text())["outcome"] == "refused"
    assert home_is_intact(world)


def test_control_characters_are_shown_escaped(world, removal):
    world.write(world.home / "\x1b[2Jname")
    shown = ask(world, f"{removal} # \x1b[2K\rharmless", env={"NO_COLOR": "1"}).output
    assert "\x1b" not in shown
    assert r"\x1b[2K" in shown and r"\x1b[2Jname" in shown
