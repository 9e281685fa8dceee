"""report.md: the report for a person, in plain text."""

from nnlab.reports import search, sections, summary
from nnlab.reports.tables import TextTable, markdown_text
from nnlab.storage.folder import Report


def markdown_report(report: Report) -> str:
    blocks = [
        f"# {markdown_text(sections.title(report))}",
        markdown_text(sections.subtitle(report)),
        markdown_text(summary.headline(report) or ""),
        *_table(summary.run_scores_table(report)),
        *_bullets("Search", search.auto_sentences(report)),
        *_table(search.families_table(report)),
        *_table(search.blend_table(report)),
        *_table(search.leaderboard(report, limit=50)),
        *_table(sections.importance_table(report.get("importance", []), limit=50)),
        *_bullets("Hints", sections.hints(report)),
        *_table(sections.weights_table(report, limit=200)),
        *_table(sections.breakdown_table(report["test"]), " (test set)"),
        *_table(sections.confusion_table(report["test"]), " (test set)"),
        *_bullets("Notes", report["notes"]),
        *_table(sections.details_table(report)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(table: TextTable | None, where: str = "") -> list[str]:
    if table is None:
        return []
    return [f"## {table.title}{where}", table.as_markdown(), markdown_text(table.note)]


def _bullets(heading: str, sentences: list[str]) -> list[str]:
    items = "\n".join(f"- {markdown_text(sentence)}" for sentence in sentences)
    return [f"## {heading}", items] if sentences else []
