"""The cases in tests/cases/, put to `belay check --batch`, which runs nothing."""
import json
import re

import pytest

from harness import REPOSITORY

CASES = REPOSITORY / "tests" / "cases"


def expectation(word):
    if word in ("ok", "critical"):
        return {"critical": word == "critical"}
    if word == "allow":
        return {"decision": "allow"}
    if word in ("guard", "protected-path", "deny-rule"):
        return {"decision": "deny" if word == "deny-rule" else "ask", "code": word}
    return {"critical": True, "code": word}


def read_cases(path):
    lines = path.read_text(encoding="utf-8").split("\n")
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in lines if line]
    cases, fields = [], {}
    for number, line in enumerate(lines, 1):
        if line.startswith("|"):
            cases[-1]["command"] += "\n" + line[1:]
        elif line.startswith("@"):
            fields = json.loads(line[1:])
        elif line and not line.startswith("#"):
            word, command = line.split(maxsplit=1)
            env = {"HOME": "/home/dev", **fields.get("env", {})}
            cases.append({"id": f"{path.name}:{number}", "command": command, "cwd": "/home/dev/proj", **fields,
                          "env": env, "expect": expectation(word)})
    return cases


def check(world, requests):
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    output = world.belay("check", "--batch", "--no-discover", input=lines).ok().stdout
    return [json.loads(line) for line in output.split("\n") if line]


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir() if path.suffix in (".jsonl", ".cases")))
def test_cases(world, name):
    cases = read_cases(CASES / name)
    verdicts = check(world, cases)
    assert cases and len(verdicts) == len(cases)
    misses = [f"{case['id']} {case['command']!r}: {verdict['code']}: {verdict['reason']}"
              for case, verdict in zip(cases, verdicts)
              if any(verdict[field] != wanted for field, wanted in case["expect"].items())]
    assert not misses, "\n" + "\n".join(misses)
    assert all(verdict["hint"] for verdict in verdicts if verdict["critical"] and verdict["decision"] == "ask")


def test_the_manual_shows_each_reason_with_an_example_and_its_rewrite(world):
    manual = (REPOSITORY / "docs" / "check.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `([a-z-]+)` \| `(.+)` \| `(.+)` \| `(.+)` \|$", manual, re.MULTILINE)
    codes = re.findall(r'return "([a-z-]+)";', (REPOSITORY / "policy" / "removal" / "findings.cpp").read_text())
    assert sorted(row[0] for row in rows) == sorted(codes)
    for code, reason, example, rewrite in rows:
        flagged, passed = check(world, [{"command": command, "cwd": "/home/dev/proj", "env": {"HOME": "/home/dev"},
                                         "settings": {"sandbox": {"enabled": False}}}
                                        for command in (example, rewrite)])
        assert flagged["code"] == code and flagged["reason"].endswith(reason)
        assert not passed["critical"]


def test_a_guard_names_the_loss_and_the_safer_form_and_no_secret(world):
    push, drop = check(world, [{"command": command, "env": {"TOKEN": "made-up-secret"}, "mode": "auto",
                                "settings": {"belay": {"guards": ["git", "databases"]}}}
                               for command in ('git push -f "https://$TOKEN@example.com/a"', "psql -c 'DROP TABLE a.b'")])
    assert "overwrite commits" in push["reason"] and "--force-with-lease" in push["reason"]
    assert "made-up-secret" not in json.dumps(push)
    assert (push["critical"], push["timeoutSeconds"]) == (False, 120)
    assert drop["reason"].startswith("`DROP TABLE a.b` would drop")


def test_a_long_command_is_cut_between_characters(world):
    [verdict] = check(world, [{"command": "tool " + "é" * 200, "settings": {"sandbox": {"enabled": False}}}])
    assert verdict["reason"].endswith("é...")


@pytest.mark.parametrize("interactive", [True, False])
def test_a_syntax_error_is_called_one_and_has_its_place(world, interactive):
    [verdict] = check(world, [{"command": "ls\nsed -i 's/a/b/ f", "mode": "auto", "interactive": interactive}])
    assert verdict["reason"].startswith("Syntax error at line 2, column 8: ")
    assert "rm" not in (verdict["reason"] + verdict["hint"]).split()
    assert (verdict["decision"], verdict["parsed"]) == ("ask" if interactive else "deny", False)
