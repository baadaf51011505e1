"""The report for other programs."""

import json

from derive.checking.report import Report


def render(report: Report) -> str:
    claims = [dict(claim) for claim in report.claims]
    return json.dumps({"claims": claims}, indent=2, default=str) + "\n"
