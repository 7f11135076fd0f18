"""`annotool evaluate`."""

from pathlib import Path

import click

from annotool.cli.console import opened, progress_bars, say, show
from annotool.cli.options import PATH, library_option

_COUNT = click.IntRange(min=1)


@click.command(short_help="Measure the models on labels that they have not seen.")
@click.argument("folder", type=PATH, required=False)
@click.option("--features", type=PATH, multiple=True, help="Feature files, in place of FOLDER.")
@click.option("--labels", type=PATH, multiple=True, help="A tag table or label arrays for them.")
@click.option("--tag-names", type=PATH, help="A list that names a label array's columns.")
@click.option("--only-tags", type=PATH, help="A list of the tags to learn and measure.")
@click.option(
    "--model",
    "models",
    multiple=True,
    default=("ogl", "context"),
    metavar="NAME[:SETTING=VALUE,...]",
    help="ogl or context, such as ogl:graph_rule=lle. By default both.",
)
@click.option("--tagged", type=_COUNT, multiple=True, metavar="N", help="Learn from N photos.")
@click.option(
    "--per-tag", type=_COUNT, multiple=True, metavar="N", help="Learn from N yeses of each tag."
)
@click.option("--test", type=PATH, help="The photos to measure on: a list, or file,split rows.")
@click.option("--splits", type=_COUNT, default=5, metavar="N", help="Samples or folds (5).")
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Draw other splits."
)
@click.option(
    "--sweep",
    "sweeps",
    multiple=True,
    metavar="SETTING[=VALUE,...]",
    help="Vary one setting, such as mu, beta or gamma; by default from 1e-4 to 1e4.",
)
@click.option("--by-tag", is_flag=True, help="Also print each tag's measures.")
@click.option(
    "-o", "--output", "into", type=PATH, metavar="DIR", help="Also write CSV and plots to DIR."
)
@library_option
def evaluate(
    folder: Path | None,
    features: tuple[Path, ...],
    labels: tuple[Path, ...],
    tag_names: Path | None,
    only_tags: Path | None,
    models: tuple[str, ...],
    tagged: tuple[int, ...],
    per_tag: tuple[int, ...],
    test: Path | None,
    splits: int,
    seed: int,
    sweeps: tuple[str, ...],
    by_tag: bool,
    into: Path | None,
    library: Path | None,
) -> None:
    """Measure the models on FOLDER's labels, or on feature and label files with no photos.

    A feature file, or a folder of them, may stand for FOLDER. By default it cross-validates.
    Repeat --tagged or --per-tag for a learning curve, and --model, --features, --labels or --sweep
    for several.
    """
    from annotool.evaluation import running, subjects
    from annotool.evaluation.files import from_files
    from annotool.evaluation.tables import tabulate
    from annotool.workspace.indexing.stages import is_photoless
    from annotool.workspace.inspecting.comparing import from_collection

    if folder is not None and (folder.is_file() or is_photoless(folder, library)):
        features = (folder, *features)
        folder = None
    if (folder is None) == (not features) or (folder and (labels or tag_names)):
        raise click.UsageError("Give either FOLDER, or --features with their labels.")
    entrants = running.entrants(models, sweeps)
    if into is not None:
        into.mkdir(parents=True, exist_ok=True)
    with progress_bars() as report:
        if folder is None:
            subject = from_files(features, labels, tag_names, report)
        else:
            with opened(folder, library) as collection:
                collection.prepare()
                named = [] if only_tags is None else subjects.read_names(only_tags)
                subject = from_collection(collection.workspace, report, named)
        say(subject.notes)
        if only_tags is not None:
            subject = subjects.keep_tags(subject, only_tags)
        held_out = None if test is None else subjects.held_out_rows(subject, test)
        chosen = running.choose_protocols(subject.task, tagged, per_tag, held_out, splits, seed)
        results = running.run(subject.task, entrants, chosen, report)

    tables = tabulate(subject, results)
    printed = ["summary", "sweeps", "weights", "calibration", *(["tags"] if by_tag else [])]
    show(["\n\n".join(tables[name].as_text() for name in printed if name in tables)])
    if into is not None:
        from annotool.evaluation.plots import save_plots

        for name, table in tables.items():
            table.save(into / f"{name}.csv")
        save_plots(results, subject.tags, into)
