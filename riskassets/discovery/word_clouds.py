"""A sheet of word clouds, one for each topic."""

import io
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont
from wordcloud import WordCloud

WIDTH, HEIGHT, HEADING, GAP, COLUMNS = 300, 160, 24, 16, 5
FONT = str(Path(matplotlib.get_data_path()) / "fonts/ttf/DejaVuSans.ttf")  # it has more scripts than wordcloud's own
COLOURS = ("#1c4f8a", "#0f766e", "#b4490f", "#6b45b8", "#48586a")


def word_clouds(topics: list[dict[str, float]]) -> bytes:
    """A PNG. A word's size follows its weight."""
    across, down = WIDTH + GAP, HEADING + HEIGHT + GAP
    sheet = Image.new(
        "RGB", (GAP + across * min(len(topics), COLUMNS), GAP + down * -(-len(topics) // COLUMNS)), "white"
    )
    pen, font = ImageDraw.Draw(sheet), ImageFont.truetype(FONT, 14)
    cloud = WordCloud(
        FONT,
        WIDTH // 2,  # laid out at half the size, which is several times faster
        HEIGHT // 2,
        margin=3,
        scale=2,
        max_font_size=24,
        prefer_horizontal=1,
        background_color="#f4f6f9",
        color_func=lambda *_, random_state, **__: random_state.choice(COLOURS),
        random_state=0,
    )
    for place, weights in enumerate(topics):
        left, top = GAP + across * (place % COLUMNS), GAP + down * (place // COLUMNS)
        pen.text((left, top), f"Topic {place + 1}", "#17222f", font)
        sheet.paste(
            cloud.fit_words({word[:24]: weight for word, weight in weights.items()}).to_image(), (left, top + HEADING)
        )
    sheet.save(content := io.BytesIO(), "PNG")
    return content.getvalue()
