"""What runs inside a lesson's kernel. Each function is given the notebook's variables."""

import inspect
import json
import runpy
import sys
import traceback


def refuse_network(_):
    def refuse(event, arguments):
        # The kernel's own sockets are ZeroMQ's, or local pairs.
        if event in ("urllib.Request", "http.client.connect"):
            raise OSError(f"A lesson must not use the network: {event}{arguments}")

    sys.addaudithook(refuse)


def claims_in(file):
    """A claim's docstring quotes the lesson, and its parameters name the notebook's variables.

    One called whole_... holds only at full size, or is about time.
    """
    names = runpy.run_path(file)
    return {name: claim for name, claim in names.items() if name.startswith(("claim_", "whole_"))}


def report_claims(variables, file, whole):
    claims = {n: c for n, c in claims_in(file).items() if whole or n.startswith("claim_")}
    false = []
    for name, claim in claims.items():
        try:
            claim(*(variables[variable] for variable in inspect.signature(claim).parameters))
        except Exception:
            false.append(f"{name}: “{claim.__doc__}”\n{traceback.format_exc(limit=-1)}")
    package = variables["wb"].__file__
    print(json.dumps({"checked": len(claims), "false": false, "package": package}))
