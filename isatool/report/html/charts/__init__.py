"""The geometry of the pictures. The templates turn it into SVG."""
