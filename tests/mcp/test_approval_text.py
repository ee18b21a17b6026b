"""An approval hides nothing of what it approves."""

from mcp import types

from mcp_client import drive


def questions_about(job, *options):
    questions = []

    async def elicit(context, params):
        questions.append(params.message)
        return types.ElicitResult(action="accept", content={})

    drive(job, *options, elicitation_callback=elicit)
    return questions


def test_every_path_is_shown_and_a_large_file_hides_no_other():
    async def job(client, call):
        await call("bash", command="seq 50000 > a; touch f{1..600}; echo needle > z")
        texts.append(await call("changes"))

    texts = []
    texts += questions_about(job, "--ask", "on-change")
    assert len(texts) == 2
    for text in texts:
        assert all(f"added /workspace/f{number}\n" in text for number in range(1, 601))
        assert ("+needle" in text, "characters) of a\n" in text) == (True, True)


def test_input_and_long_scripts_are_shown():
    async def job(client, call):
        await call("write_file", path="f", content="needle")
        await call("edit_file", path="f", old_string="needle", new_string="pin")
        await call("speculate", candidates=[":\n" * 300 + "echo needle"])

    assert ["needle" in text for text in questions_about(job, "--ask", "always")] == [True] * 3


def test_scratch_paths_are_not_asked_about():
    async def job(client, call):
        assert await call("bash", command="touch /tmp/t; echo kept") == "kept\n"

    assert questions_about(job, "--ask", "on-change", "--scratch", "/tmp") == []
