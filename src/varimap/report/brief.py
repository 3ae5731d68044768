"""`report.md`: the first screen, for a ticket, a wiki or a pull request."""

from functools import partial
from pathlib import Path

from varimap import markdown
from varimap.report.first_screen import FirstScreen
from varimap.report.images import Picture
from varimap.report.terms import Glossary
from varimap.report.text import link_to


def write_brief(page: Path, name: str, screen: FirstScreen, lead: Picture | None) -> None:
    """It lies beside `page`, and links to it."""
    href, glossary = link_to(page, page.parent).href, Glossary()
    explained = partial(glossary.line_for, mark="*")
    items = [
        f"{number}. **{each.heading}** {markdown.text(each.sentence)} "
        f"([{markdown.text(each.source)}]({href}#{each.anchor}))"
        for number, each in enumerate(screen.findings, start=1)
    ]
    paragraphs = [explained(" ".join(each.text for each in screen.findings)), "\n".join(items)]
    if screen.rest:
        paragraphs.append(f"The [full report]({href}#wrong) has {screen.rest}.")
    if lead:
        picture = f"![The main figure]({lead.png.href})"
        paragraphs += [explained(lead.caption), picture, markdown.text(lead.caption)]
    markdown.write(page.with_suffix(".md"), f"# {markdown.text(name)}", *paragraphs)
