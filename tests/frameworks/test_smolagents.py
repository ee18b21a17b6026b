import pytest

pytest.importorskip("smolagents")

from smolagents import ChatMessage, FinalAnswerTool, Model
from smolagents.local_python_executor import InterpreterError

from scripted_models import example
from shoal.adapters.smolagents import ShoalExecutor


def test_an_agent():
    blocks = [
        "total = sum(price(item) * count for item, count in basket.items())\nprint('so far', total)\nprice(item='plum')",
        "import sys\nsys.platform, total",
        "try:\n    final_answer({'total': total, 'kinds': set(basket)})\nexcept Exception:\n    pass\nfinal_answer('too late')",
    ]
    seen = []

    class Scripted(Model):
        def generate(self, messages, **options):
            seen.append("".join(part["text"] for message in messages[2:] for part in message.content))
            return ChatMessage("assistant", f"<code>\n{blocks.pop(0)}\n</code>")

    assert example("smolagents_agent")("Add it up.", Scripted()) == {"total": 42, "kinds": ["apple"]}
    assert "so far 42" in seen[1] and "KeyError: 'plum'" in seen[1] and ", 42)" in seen[2]


def test_a_limit_keeps_the_variables_and_an_exit_is_no_answer(session):
    executor = ShoalExecutor(session, timeout=2)
    executor.send_tools({"final_answer": FinalAnswerTool()})
    executor.send_variables({"text": "'\n\"\\"})
    with pytest.raises(InterpreterError, match="timeout"):
        executor("text = 1\nwhile True: pass")
    assert not executor("raise SystemExit").is_final_answer
    assert executor("final_answer(answer=text)").output == "'\n\"\\"
    with pytest.raises(TypeError, match="variable odd"):
        executor.send_variables({"odd": object()})
