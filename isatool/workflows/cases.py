"""Lists the bundled cases."""

from isatool.case.bundled import bundled_cases
from isatool.case.load import load_case
from isatool.results.cases import CaseList, CaseSummary


def cases() -> CaseList:
    return CaseList(
        cases=[
            CaseSummary(
                name=case.name,
                description=case.description,
                path=str(case.path),
                parameters=case.parameters,
                sources=[str(side.source) for side in case.sides.values()],
            )
            for case in map(load_case, bundled_cases().values())
        ]
    )
