"""Folders of pictures whose subject lies anywhere, as in photographs."""

import numpy as np
from PIL import Image, ImageDraw


def photographs(folder, count=6, seed=0, side=90):
    """Red discs and blue squares on grounds of any brightness, a subfolder for each."""
    rng = np.random.default_rng(seed)
    for name, colour in (("disc", "red"), ("square", "blue")):
        (folder / name).mkdir(parents=True)
        for at in range(count):
            image = Image.new("RGB", (side, side - at), (int(rng.integers(180, 250)),) * 3)
            corner = rng.integers(0, 0.7 * side - at, 2)
            pen = ImageDraw.Draw(image)
            draw = pen.ellipse if name == "disc" else pen.rectangle
            draw([*corner, *(corner + 0.3 * side)], colour)
            image.save(folder / name / f"{name}{seed}x{at}.png")
    return folder
