"""Test sets, as a builder uses them."""

from tests.support.backend import calls, chunk, says, streamed
from tests.support.processes import eventually


def case(message, *expected, **more):
    """Each expected call is a name with its arguments."""
    wanted = [{"tool": tool, "arguments": arguments} for tool, arguments in expected]
    return {"messages": [{"role": "user", "content": message}], "calls": wanted, **more}


def answer_by_message(backend, decide):
    """Cases run side by side, so their order is not known. `decide` gives the calls, or a whole response."""

    def respond(request):
        last = request.json["messages"][-1]
        if last["role"] == "tool":
            return says("All done.")
        wanted = decide(last["content"], request.json)
        if not isinstance(wanted, list):
            return wanted
        return calls(*wanted) if wanted else says("Hello.")

    backend.script = [respond] * 200


def says_and_counts(text, read, written):
    usage = {"choices": [], "usage": {"prompt_tokens": read, "completion_tokens": written}}
    return streamed(chunk(content=text), chunk("stop"), usage, b"data: [DONE]\n\n")


class Suite:
    def __init__(self, member, slug, *specs, name="Basics", **settings):
        self.member, self.slug = member, slug
        self.id = member.ok("POST", f"/workflows/{slug}/test-sets", {"name": name, **settings})
        self.path = f"/test-sets/{self.id}"
        self.cases = [self.add(spec) for spec in specs]

    def add(self, spec):
        return self.member.ok("POST", f"{self.path}/cases", {"spec": spec})

    def start(self, **order):
        return self.member.ok("POST", f"{self.path}/evaluations", order)

    def read(self, evaluation):
        found = self.member.ok("GET", f"/evaluations/{evaluation}")
        return found | found["evaluation"]

    def finished(self, evaluation):
        eventually(lambda: self.read(evaluation)["score"]["verdict"] != "running", 60)
        return self.read(evaluation)

    def run(self, **order):
        return self.finished(self.start(**order)[0])
