"""Topics as circles on a plane, in an SVG that needs no script or style sheet."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from markupsafe import Markup

WIDTH, HEIGHT, MARGIN = 1200, 720, 70
LABEL_CHARACTERS, CHARACTER_WIDTH, LINE_HEIGHT = 30, 6.2, 14
Topic = Mapping[str, Any]

_SVG = Markup(
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" font-family="sans-serif" font-size="12" '
    'text-anchor="middle"><rect width="{0}" height="{1}" fill="#fff"/>{2}</svg>'
)
_CIRCLE = Markup(
    '<circle cx="{:.0f}" cy="{:.0f}" r="{:.1f}" fill="{}" fill-opacity=".55" stroke="#fff"><title>{}</title></circle>'
)
_LABEL = Markup('<text x="{:.0f}" y="{:.0f}" fill="#17222f" font-weight="{}" pointer-events="none">{}</text>')


def topic_map(topics: Sequence[Topic], address: Callable[[Topic], str] | None = None) -> Markup:
    """Each has `topic_no`, `label`, `size`, `map_x` and `map_y`. One that is `marked` stands out.

    Labels go to those first and then to the largest, wherever they cover no other.
    """
    largest = max(topic["size"] for topic in topics) or 1
    circles, labels, taken = [], [], list[tuple[float, float, float]]()
    for topic in sorted(topics, key=lambda topic: (not topic.get("marked"), -topic["size"])):
        x, y = MARGIN + topic["map_x"] * (WIDTH - 2 * MARGIN), MARGIN + topic["map_y"] * (HEIGHT - 2 * MARGIN)
        name = "".join(character if character.isprintable() else " " for character in topic["label"])
        title, colour = (
            f"{topic['topic_no']}. {name} ({topic['size']:,})",
            "#ec9a55" if topic.get("marked") else "#92bbe3",
        )
        circle = _CIRCLE.format(x, y, 4 + 28 * (topic["size"] / largest) ** 0.5, colour, title)
        circles.append(
            (topic["size"], Markup('<a href="{}">{}</a>').format(address(topic), circle) if address else circle)
        )
        text = name if len(name) <= LABEL_CHARACTERS else name[: LABEL_CHARACTERS - 1] + "…"
        half = len(text) * CHARACTER_WIDTH / 2
        x = min(max(x, half), WIDTH - half)
        if all(abs(x - other_x) > half + other or abs(y - other_y) > LINE_HEIGHT for other_x, other_y, other in taken):
            taken.append((x, y, half))
            labels.append(_LABEL.format(x, y + 4, 700 if topic.get("marked") else 400, text))
    small_on_top = [circle for _, circle in sorted(circles, reverse=True)]
    return _SVG.format(WIDTH, HEIGHT, Markup().join(small_on_top + labels))
