import io
import json
import subprocess

from riskassets.commands.classify import _available_lines
from riskassets_tests.running import COMMAND, CYBER, RATES


def classify(data, tmp_path):
    return subprocess.run([COMMAND, "classify", "-"], input=data, capture_output=True, cwd=tmp_path)


def test_every_line_gets_an_answer_in_order_and_no_warehouse_is_made(tmp_path):
    lines = [CYBER[0], "", "Any of these could harm our results.", "12 345", f"“{RATES[0]}”", "word " * 5000]
    answers = [
        json.loads(line) for line in classify("\r\n".join(lines).encode("utf-8-sig"), tmp_path).stdout.splitlines()
    ]
    assert [answer["text"] for answer in answers] == lines
    assert [answer["primary_type"] for answer in answers[:5]] == ["cyberattack", None, None, None, "interest_rates"]
    assert [answer["risk_types"] for answer in answers[:3]] == [["cyberattack"], [], []]
    assert not list(tmp_path.iterdir())


def test_an_answer_comes_before_the_input_ends(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([COMMAND, "classify", "-"], text=True, cwd=tmp_path, **pipes) as process:
        print(CYBER[0], file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["primary_type"] == "cyberattack"


def test_bytes_that_are_not_text_are_named_by_line(tmp_path):
    outcome = classify(b"Rates may rise.\n\xff\xfe\n", tmp_path)
    assert outcome.returncode == 1 and b"line 2: not UTF-8" in outcome.stderr
    assert len(outcome.stdout.splitlines()) == 1


def test_lines_may_end_as_on_old_macs():
    assert [line for lines in _available_lines(io.BytesIO(b"One.\rTwo.\r"), "") for line in lines] == ["One.", "Two."]
