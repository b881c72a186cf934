"""The figure formats, apart from their writer so that naming them does not load matplotlib."""

FIGURE_FORMATS = {"svg": "SVG drawing", "pdf": "PDF document", "png": "PNG picture"}
