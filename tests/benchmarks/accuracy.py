"""Print every accuracy figure: python -m tests.benchmarks.accuracy DATA RESULTS

Finished measurements are kept in RESULTS. After a change to the models, `--redo 'ogl|context'`
measures them again and leaves the peers as they are. `--methods 'ogl|context'` skips the peers that
have no results yet, and `--splits 2` is for a first look.
"""

from tests.benchmarks import corel, ranking, robustness
from tests.benchmarks.results import Results, argument_parser
from tests.benchmarks.trials import Trials

SECTIONS = {
    "peers": ranking.peers,
    "corel": corel.five_tags,
    "given": corel.one_tag_given,
    "concepts": corel.concept_graph,
    "views": robustness.views,
    "calibration": robustness.calibration,
    "check": robustness.planted_mistakes,
    "tags": ranking.f_by_tag,
    "ablation": ranking.ablation,
    "sweeps": ranking.sweeps,
}


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--splits", type=int, default=5)
    arguments = parser.parse_args()
    results = Results(arguments.results, arguments.redo, arguments.methods)
    trials = Trials(arguments.data, results, arguments.splits)
    for section in arguments.only:
        SECTIONS[section](trials)


if __name__ == "__main__":
    main()
